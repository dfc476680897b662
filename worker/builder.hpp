// Makes shared buffers.
#pragma once

#include <functional>

#include "ipc/messages.hpp"
#include "worker/device.hpp"
#include "worker/stream.hpp"

namespace bulkhead::worker {

/// Returns the handle of a buffer that is whole. `file` holds a `data` fill; `on_progress` is called, on any thread,
/// as its parts are read.
os::Descriptor build_buffer(Device& device, Stream& stream, const ipc::BuildBuffer& order, int file,
                            const std::function<void()>& on_progress);

}  // namespace bulkhead::worker
