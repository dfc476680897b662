#include "supervisor/run_folder/line_reader.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>

#include "supervisor/run_folder/folder.hpp"
#include "support/json_reader.hpp"
#include "support/text.hpp"

namespace bulkhead::run_folder {

void LineReader::read(const std::function<void(std::string_view)>& on_line) {
  // Opened anew each time, which is when NFS looks for another machine's writes.
  const os::Descriptor file = open_if_there(path_);
  if (!file) return;
  std::string block(64 << 10, '\0');
  while (true) {
    const ssize_t count = ::pread(file.get(), block.data(), block.size(), static_cast<off_t>(offset_));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) refuse_to_read(path_, std::generic_category().message(errno));
    std::string_view text(block.data(), static_cast<std::size_t>(count));
    text = text.substr(0, text.find('\0'));
    const std::uint64_t before = offset_;
    take_lines(text, on_line);
    if (text.size() < block.size()) return;
    if (offset_ == before) block.resize(block.size() * 2);
  }
}

void LineReader::take_lines(std::string_view text, const std::function<void(std::string_view)>& on_line) {
  for (std::size_t end = 0; (end = text.find('\n')) != std::string_view::npos; text.remove_prefix(end + 1)) {
    try {
      on_line(text.substr(0, end));
    } catch (const support::JsonError& error) {
      throw FolderError(
          support::printable(fmt::format("{}:{}: the line is damaged: {}", path_.native(), count_ + 1, error.what())));
    }
    offset_ += end + 1;
    ++count_;
  }
}

}  // namespace bulkhead::run_folder
