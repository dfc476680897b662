#include "supervisor/run_folder/status_file.hpp"

#include "supervisor/run_folder/format.hpp"
#include "support/os/files.hpp"
#include "support/os/threads.hpp"

namespace bulkhead::run_folder {

StatusFile::StatusFile(std::filesystem::path path)
    : path_(std::move(path)), thread_(os::background_thread([this] { write_loop(); })) {}

void StatusFile::show(Snapshot snapshot) {
  if (shown_ == snapshot) return;
  std::string document = status_document(snapshot, std::chrono::system_clock::now());
  shown_ = std::move(snapshot);
  {
    const std::lock_guard lock(mutex_);
    pending_ = std::move(document);
  }
  changed_.notify_one();
}

void StatusFile::close() {
  {
    const std::lock_guard lock(mutex_);
    if (std::exchange(closing_, true)) return;
  }
  changed_.notify_one();
  thread_.join();
}

void StatusFile::write_loop() {
  while (true) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return !pending_.empty() || closing_; });
    if (pending_.empty()) return;
    const std::string document = std::exchange(pending_, {});
    lock.unlock();
    try {
      os::replace_file(path_, [&](int fd) { os::write_at(fd, document, 0); });
    } catch (const std::system_error&) {
      continue;
    }
  }
}

}  // namespace bulkhead::run_folder
