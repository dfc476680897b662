// Parses `attach` and `return`, which name a client's own memory: a file that it sent, or a CUDA IPC handle.
#pragma once

#include "supervisor/config/declaration.hpp"
#include "supervisor/serving/request_line.hpp"

namespace bulkhead::serving {

/// Both throw InputError. `serial` must be unique to this line.
config::Buffer read_attachment(const RequestLine& line, const config::Pair& pair, std::uint64_t serial);
/// Makes `work` copy a slot into the client memory that `target` names.
void add_delivery(Work& work, std::uint32_t slot, const RequestLine& line, const config::Node& target);

}  // namespace bulkhead::serving
