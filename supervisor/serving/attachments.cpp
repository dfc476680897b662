#include "supervisor/serving/attachments.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <array>

#include "supervisor/config/types.hpp"
#include "support/parsing.hpp"

namespace bulkhead::serving {
namespace {

using config::fail;
using config::Node;

constexpr std::array<std::string_view, 5> kAttachmentKeys{"type", "shape", "descriptor", "cuda_ipc", "offset"};
constexpr std::array<std::string_view, 3> kTargetKeys{"descriptor", "cuda_ipc", "offset"};

struct ClientMemory {
  SharedFile file;
  std::string cuda_handle;
  std::uint64_t offset = 0;
};

std::uint64_t read_whole_number(const Node& node) {
  const auto value = support::parse_number<std::uint64_t>(node.text);
  if (!value || *value > config::kMostBytes) fail(node.where, "it must be a whole number from 0 to 2^56");
  return *value;
}

std::string read_cuda_handle(const Node& node) {
  std::string handle;
  for (std::size_t at = 0; at + 2 <= node.text.size(); at += 2) {
    const auto byte = support::parse_number<std::uint8_t>(node.text.substr(at, 2), 16);
    if (byte) handle += static_cast<char>(*byte);
  }
  if (handle.size() != ipc::kCudaHandleBytes || node.text.size() != 2 * handle.size()) {
    fail(node.where, "it must be the 64 bytes from cuIpcGetMemHandle, as 128 hexadecimal digits");
  }
  return handle;
}

/// Accepts only regular files, because a pipe or a socket could block a worker for ever.
SharedFile read_descriptor(const RequestLine& line, const Node& node, std::uint64_t end, int forbidden_mode) {
  const std::uint64_t index = read_whole_number(node);
  if (index >= line.files.size()) {
    fail(node.where, fmt::format("there is no descriptor {}: the line came with {}", index, line.files.size()));
  }
  const int fd = line.files[index]->get();
  struct stat status {};
  if (::fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
    fail(node.where, "it is not a regular file or a memory file");
  if (static_cast<std::uint64_t>(status.st_size) < end) {
    fail(node.where, fmt::format("the file has {} bytes, but the buffer ends at byte {}", status.st_size, end));
  }
  const int flags = ::fcntl(fd, F_GETFL);
  if ((flags & O_ACCMODE) == forbidden_mode || (forbidden_mode == O_RDONLY && (flags & O_APPEND) != 0)) {
    fail(node.where, forbidden_mode == O_RDONLY ? "it is not open for writing in place" : "it is not open for reading");
  }
  return line.files[index];
}

ClientMemory read_client_memory(const RequestLine& line, const Node& node, std::uint64_t bytes, int forbidden_mode) {
  const Node* descriptor = node.get("descriptor");
  const Node* handle = node.get("cuda_ipc");
  if ((descriptor == nullptr) == (handle == nullptr)) fail(node.where, "give either 'descriptor' or 'cuda_ipc'");
  const std::uint64_t offset = node.get("offset") != nullptr ? read_whole_number(*node.get("offset")) : 0;
  if (handle != nullptr) return {nullptr, read_cuda_handle(*handle), offset};
  return {read_descriptor(line, *descriptor, offset + bytes, forbidden_mode), "", offset};
}

}  // namespace

config::Buffer read_attachment(const RequestLine& line, const config::Pair& pair, std::uint64_t serial) {
  const Node& node = *pair.value;
  node.expect_keys(kAttachmentKeys, "an attachment");
  const Node& type_name = node.require("type", "an attachment");
  const ipc::Type type = config::require_type(type_name.text, type_name.where);
  config::Buffer buffer{type};
  for (const Node* extent : node.require("shape", "an attachment").one_or_many()) {
    buffer.shape.push_back(read_whole_number(*extent));
  }
  buffer.count = config::located(node.where, [&] { return config::element_count(buffer.shape, type); });

  BufferValue value{support::digest_of(fmt::format("attached {} {}", serial, pair.key->text)), type, buffer.count};
  value.fill.kind = ipc::Fill::Kind::data;
  value.fill.data_bytes = buffer.count * size_of(type);
  ClientMemory memory = read_client_memory(line, node, value.fill.data_bytes, O_WRONLY);
  value.fill.data_offset = memory.offset;
  value.fill.cuda_handle = std::move(memory.cuda_handle);
  value.sent = std::move(memory.file);
  buffer.source = std::make_shared<const BufferValue>(std::move(value));
  return buffer;
}

void add_delivery(Work& work, std::uint32_t slot, const RequestLine& line, const Node& target) {
  target.expect_keys(kTargetKeys, "a place to return a buffer to");
  ClientMemory memory = read_client_memory(line, target, bytes_of(work.recipe.slots[slot]), O_RDONLY);
  work.recipe.deliveries.push_back({slot, std::move(memory.cuda_handle), memory.offset});
  if (memory.file) work.delivery_files.push_back(std::move(memory.file));
}

}  // namespace bulkhead::serving
