// Makes shared buffers.
#pragma once

#include <functional>

#include "ipc/messages.hpp"
#include "worker/device.hpp"
#include "worker/stream.hpp"

namespace bulkhead::worker {

/// Fills a new buffer, and returns its handle once it is complete. `file` holds a `data` fill; `on_progress` is called,
/// on any thread, as each part of the file is read.
os::Descriptor build_buffer(Device& device, Stream& stream, const ipc::BuildBuffer& command, int file,
                            const std::function<void()>& on_progress);

}  // namespace bulkhead::worker
