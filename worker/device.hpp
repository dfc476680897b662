// What the job loop needs of a device. Any call may throw TaskRefused or StickyError.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "ipc/messages.hpp"
#include "kernels/operations.hpp"
#include "support/kernel_names.hpp"
#include "support/os/descriptor.hpp"

namespace bulkhead::worker {

using Address = std::uint64_t;

/// A mapping with unmapped addresses on each side. The device must have finished with it before it is destroyed.
class Block {
 public:
  Block() = default;
  Block(const Block&) = delete;
  virtual ~Block() = default;

  [[nodiscard]] virtual Address base() const = 0;
  [[nodiscard]] virtual std::uint64_t size() const = 0;
  /// A handle that keeps the memory alive without this process.
  virtual os::Descriptor share() = 0;
};

/// A client's allocation, mapped for one copy. No job's kernel may run meanwhile, since it could write to that memory.
class Borrowed {
 public:
  virtual ~Borrowed() = default;

  /// Refuses a range that the allocation does not hold.
  [[nodiscard]] virtual Address address(std::uint64_t offset, std::uint64_t bytes) const = 0;
};

struct Parameter {
  std::uint32_t size = 0;
  support::ParameterClass kind = support::ParameterClass::unknown;
};

/// A kernel or a host function.
class Entry {
 public:
  virtual ~Entry() = default;

  [[nodiscard]] virtual const std::vector<Parameter>& parameters() const = 0;
  virtual void launch(const ipc::Step& step, void** arguments) = 0;
};

struct Variable {
  Address address = 0;
  std::uint64_t bytes = 0;
};

/// Indices are those of the image's `entries` and `variables`.
class Module {
 public:
  virtual ~Module() = default;

  virtual Entry& entry(std::size_t index) = 0;
  virtual Variable variable(std::size_t index) = 0;
};

/// Puts `bytes` of a buffer, from `offset`, at `to`. Both numbers are multiples of the element's size. It is called
/// from many threads at once.
using Reader = std::function<void(void* to, std::uint64_t offset, std::uint64_t bytes)>;

class Device {
 public:
  virtual ~Device() = default;

  /// Every size passed to `allocate` is a multiple of this.
  [[nodiscard]] virtual std::uint64_t granule() const = 0;
  virtual std::unique_ptr<Block> allocate(std::uint64_t bytes) = 0;
  /// Maps a handle from Block::share, read-only.
  virtual std::unique_ptr<Block> open_sealed(int handle, std::uint64_t bytes) = 0;
  /// Maps a memory file for both the host and the device.
  virtual std::unique_ptr<Block> open_mapped(int file) = 0;
  /// Maps a handle that another process got from cuIpcGetMemHandle.
  virtual std::unique_ptr<Borrowed> borrow(const std::string& cuda_handle) = 0;
  /// May wait for running kernels, as may a module's destructor.
  virtual std::unique_ptr<Module> load(const ipc::ModuleImage& image) = 0;

  // These are queued on the stream, as launches are. Host addresses must lie in the board.
  virtual void write(std::span<const kernels::Write> writes) = 0;
  virtual void generate(const kernels::Series& series) = 0;
  virtual void check(std::span<const kernels::Check> checks, ipc::Finding& finding) = 0;
  virtual void copy(Address to, Address from, std::uint64_t bytes) = 0;
  virtual void post(std::atomic<std::uint32_t>& word, std::uint32_t value) = 0;
  virtual void flush_cache() = 0;
  /// With `hold`, nothing after this begins until `stop_timer`, so the host's launch delay is not timed.
  virtual void start_timer(bool hold) = 0;
  virtual void stop_timer() = 0;

  // These need an idle stream, and return when done.
  virtual void upload(Address to, std::uint64_t bytes, const Reader& read) = 0;
  virtual void download(void* to, Address from, std::uint64_t bytes) = 0;
  virtual double timer_ms() = 0;

  /// Whether the stream, and any default stream of a host function, has finished. This is where faults surface.
  virtual bool idle() = 0;
  /// Waits for every stream, and writes out what kernels printed.
  virtual void synchronize() = 0;
};

/// A kind of device, before a context is made.
class Platform {
 public:
  virtual ~Platform() = default;

  virtual ipc::Hello describe() = 0;
  virtual std::unique_ptr<Device> open(std::uint32_t ordinal, ipc::Board& board) = 0;
};

}  // namespace bulkhead::worker
