// Checks a step against its kernel's parameters and against the limits of every GPU, and lays out its arguments.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "ipc/recipe.hpp"
#include "worker/buffer.hpp"
#include "worker/device.hpp"

namespace bulkhead::worker {

/// Both throw TaskRefused.
void check_arguments(const ipc::Step& step, const std::vector<Parameter>& parameters);
void check_shape(const ipc::Step& step);

class Arguments {
 public:
  /// One pointer per argument, valid until the next call.
  void** lay_out(const ipc::Step& step, std::span<const Buffer> buffers);

 private:
  struct alignas(64) Line {
    std::array<std::byte, 64> bytes;
  };

  std::vector<Line> storage_;
  std::vector<void*> pointers_;
};

}  // namespace bulkhead::worker
