// Passes file descriptors over a Unix socket. Neither call blocks.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "support/os/descriptor.hpp"

namespace bulkhead::ipc {

/// The most descriptors that one call passes.
inline constexpr std::size_t kDescriptorsAtOnce = 200;

/// False if the descriptors cannot be sent yet: the socket is full, or its other end is closed.
bool send_descriptors(int socket, std::span<const os::Descriptor> descriptors);

/// Appends the descriptors of one `send_descriptors` call. Throws ProtocolError if none are waiting.
void receive_descriptors(int socket, std::vector<os::Descriptor>& into);

}  // namespace bulkhead::ipc
