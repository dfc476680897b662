// What a trial needs of a device. Failures are thrown, as StickyError or TaskRefused where the driver gave a code.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "worker/isolation/control.hpp"
#include "worker/isolation/matrices.hpp"

namespace bulkhead::worker::isolation {

enum class Output : std::uint8_t { valid, null };
enum class Context : std::uint8_t { shared, own };

/// A Matmul loads and allocates everything beforehand, since those calls can wait behind a running kernel.
class Matmul {
 public:
  virtual ~Matmul() = default;
  /// Changes while `run` is under way: use std::atomic_ref.
  virtual Control& control() = 0;
  /// Repeats the matmul until it is released, and returns the product. Any thread may call it.
  virtual Matrix run(Output output) = 0;
};

class Machine {
 public:
  virtual ~Machine() = default;
  /// Such as `cuda:0 NVIDIA H100`.
  [[nodiscard]] virtual std::string description() const = 0;
  /// This device's name for success.
  [[nodiscard]] virtual std::string success_name() const = 0;
  virtual std::unique_ptr<Matmul> prepare(Context context) = 0;
  /// Destroys every context, and with them whatever `prepare` made. Failures are left for the next use to show.
  virtual void reset() = 0;
};

std::unique_ptr<Machine> open_cpu();
std::unique_ptr<Machine> open_gpu(std::uint32_t ordinal);

}  // namespace bulkhead::worker::isolation
