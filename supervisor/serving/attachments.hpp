// A client's own memory, as `attach` and `return` name it: a file that it sent, or a CUDA IPC handle.
#pragma once

#include "supervisor/config/declaration.hpp"
#include "supervisor/serving/request_line.hpp"

namespace bulkhead::serving {

/// Both throw InputError. `serial` must be no other line's.
config::Buffer read_attachment(const RequestLine& line, const config::Pair& pair, std::uint64_t serial);
/// Has `work` deliver a slot to the place that `target` names.
void add_delivery(Work& work, std::uint32_t slot, const RequestLine& line, const config::Node& target);

}  // namespace bulkhead::serving
