// Reads a buffer's declaration: its type, shape and contents.
#pragma once

#include <cstdint>
#include <string_view>

#include "supervisor/config/inputs.hpp"
#include "supervisor/config/scope.hpp"
#include "supervisor/model/job.hpp"

namespace bulkhead::config {

/// A buffer as a job sees it, whether declared or made by another job.
struct Buffer {
  ipc::Type type = ipc::Type::f32;
  Shape shape;
  std::uint64_t count = 0;
  bool mapped = false;
  BufferSource source;

  [[nodiscard]] bool has_contents() const { return !std::holds_alternative<std::monostate>(source); }
};

/// Makes the checks of a `buffers` mapping that do not depend on a job's variables.
void check_declarations(const Node& buffers);

/// `like`, if not null, supplies the default type and shape. Throws InputError.
Buffer read_declaration(Scope& scope, Inputs& inputs, const Node& declaration, std::string_view name,
                        const Buffer* like);

}  // namespace bulkhead::config
