#include "worker/buffer_builder.hpp"

#include <algorithm>
#include <cstring>

#include "kernels/patterns.hpp"
#include "worker/buffer.hpp"
#include "worker/errors.hpp"

namespace bulkhead::worker {
namespace {

using FillKind = ipc::Fill::Kind;
using SeriesKind = kernels::Series::Kind;

/// Reads an array that is stored in Fortran order, and returns its elements in C order.
class Transposer {
 public:
  Transposer(int file, const ipc::Fill& fill, std::size_t width)
      : shape_(fill.fortran_shape), width_(width), data_(fill.data_bytes, '\0') {
    os::read_at(file, data_.data(), data_.size(), fill.data_offset);
    for (std::uint64_t stride = width; const std::uint64_t extent : shape_) {
      strides_.push_back(std::exchange(stride, stride * extent));
    }
  }

  void read(char* to, std::uint64_t offset, std::uint64_t bytes) const {
    for (std::uint64_t done = 0; done < bytes; done += width_) {
      std::uint64_t rest = (offset + done) / width_;
      std::uint64_t from = 0;
      for (std::size_t axis = shape_.size(); axis-- > 0; rest /= shape_[axis])
        from += rest % shape_[axis] * strides_[axis];
      std::memcpy(to + done, &data_[from], width_);
    }
  }

 private:
  std::vector<std::uint64_t> shape_;
  std::vector<std::uint64_t> strides_;
  std::size_t width_;
  std::string data_;
};

void upload_data(Device& device, Address address, const ipc::BuildBuffer& command, int file,
                 const std::function<void()>& on_progress) {
  const ipc::Fill& fill = command.fill;
  const std::size_t width = size_of(command.type);
  std::optional<Transposer> transposer;
  if (fill.fortran_shape.size() > 1) transposer.emplace(file, fill, width);

  device.upload(address, fill.data_bytes, [&](void* to, std::uint64_t offset, std::uint64_t bytes) {
    char* const start = static_cast<char*>(to);
    if (transposer) {
      transposer->read(start, offset, bytes);
    } else {
      os::read_at(file, start, bytes, fill.data_offset + offset);
    }
    for (char* element = start; fill.swap_bytes && element < start + bytes; element += width) {
      std::reverse(element, element + width);
    }
    on_progress();
  });
}

}  // namespace

os::Descriptor build_buffer(Device& device, Stream& stream, const ipc::BuildBuffer& command, int file,
                            const std::function<void()>& on_progress) {
  if (!command.open_error.empty()) throw TaskRefused(TaskRefused::Kind::launch, "UNREADABLE_INPUT", command.open_error);
  const ipc::Fill& fill = command.fill;
  const std::uint64_t bytes = command.count * size_of(command.type);
  const std::unique_ptr<Block> block = device.allocate(ipc::place(bytes, device.granule()).mapping_bytes);
  const Buffer buffer(*block, bytes);

  const auto generate = [&](SeriesKind kind) {
    device.generate(
        {kind, command.type, buffer.address, command.count, fill.seed, fill.a, fill.b, fill.low, fill.span});
  };
  std::vector<kernels::Write> writes;
  const auto constant_from = [&](std::uint64_t offset) {
    writes.push_back({buffer.address + offset, 0, bytes - offset, kernels::repeated(command.type, fill.constant)});
  };
  switch (fill.kind) {
    case FillKind::constant: constant_from(0); break;
    case FillKind::iota: generate(SeriesKind::iota); break;
    case FillKind::uniform: generate(SeriesKind::uniform); break;
    case FillKind::normal: generate(SeriesKind::normal); break;
    case FillKind::data:
      stream.drain();
      if (fill.cuda_handle.empty()) {
        upload_data(device, buffer.address, command, file, on_progress);
      } else {
        const std::unique_ptr<Borrowed> source = device.borrow(fill.cuda_handle);
        device.copy(buffer.address, source->address(fill.data_offset, fill.data_bytes), fill.data_bytes);
        stream.drain();
      }
      constant_from(fill.data_bytes);
      break;
  }
  buffer.write_guards(kernels::guard_pattern(command.type, 0), writes);
  device.write(writes);
  stream.drain();
  return block->share();
}

}  // namespace bulkhead::worker
