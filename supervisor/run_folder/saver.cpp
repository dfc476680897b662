#include "supervisor/run_folder/saver.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>

#include "support/os/files.hpp"
#include "support/text.hpp"

namespace bulkhead::run_folder {
namespace {

// Several, so that small saves pass a large one, and their syncs share the file system's commits.
constexpr std::size_t kMostThreads = 8;
constexpr std::uint64_t kChunkBytes = 1 << 20;

std::int64_t bytes_of(const Saver::Task& task) {
  std::uint64_t bytes = sizeof task.result + task.result.output.size();
  for (const SavedBuffer& file : task.files) bytes += file.bytes;
  return static_cast<std::int64_t>(bytes);
}

void copy(const SavedBuffer& source, int to, std::uint64_t offset) {
  std::string chunk;
  for (std::uint64_t done = 0; done < source.bytes; done += chunk.size()) {
    chunk.resize(std::min(kChunkBytes, source.bytes - done));
    os::read_at(source.file.get(), chunk.data(), chunk.size(), done);
    os::write_at(to, chunk, offset + done);
    // A hint: gigabytes left for one last sync would stand in front of the result lines' own.
    ::sync_file_range(to, static_cast<off_t>(offset + done), static_cast<off_t>(chunk.size()), SYNC_FILE_RANGE_WRITE);
  }
}

}  // namespace

Saver::Saver(std::filesystem::path outputs, OnSaved on_saved, Alarm& alarm)
    : outputs_(std::move(outputs)),
      on_saved_(std::move(on_saved)),
      alarm_(alarm),
      tasks_(kMostThreads, [this](Task task) {
        const std::int64_t bytes = bytes_of(task);
        const std::int64_t files = std::ssize(task.files);
        save_files(std::move(task));
        add_load(-bytes, -files);
      }) {}

void Saver::save(Task task) {
  add_load(bytes_of(task), std::ssize(task.files));
  tasks_.push(std::move(task));
}

void Saver::save_files(Task task) {
  for (SavedBuffer& file : task.files) {
    try {
      write(file);
      file.file = {};
    } catch (const std::system_error& error) {
      const std::string path = support::printable((outputs_ / file.save.path).native());
      alarm_.fail(fmt::format("cannot save {}: {}", path, error.code().message()));
      return on_saved_(std::move(task.result), false);
    }
  }
  on_saved_(std::move(task.result), true);
}

void Saver::write(const SavedBuffer& file) const {
  const std::filesystem::path relative = file.save.path;
  std::filesystem::path folder = outputs_;
  for (const std::filesystem::path& name : relative.parent_path()) {
    std::filesystem::create_directory(folder / name);
    os::sync_folder(folder);  // Even if it was there: the thread that made it may not have synced yet.
    folder /= name;
  }
  os::write_whole_file(outputs_ / relative, [&](int fd) {
    os::write_at(fd, file.save.header, 0);
    copy(file, fd, file.save.header.size());
  });
}

void Saver::add_load(std::int64_t bytes, std::int64_t files) {
  std::unique_lock lock(mutex_);
  unsaved_bytes_ += bytes;
  unsaved_files_ += files;
  // Once congested it stays so down to half of each limit, or every save would wake the loop twice.
  const unsigned share = congested_ ? 2 : 1;
  const bool congested = unsaved_bytes_ >= kCongestedBytes / share || unsaved_files_ >= kCongestedFiles / share;
  const bool changed = congested_.exchange(congested) != congested;
  lock.unlock();
  if (changed) alarm_.wake();
}

}  // namespace bulkhead::run_folder
