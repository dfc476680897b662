// The messages between the supervisor and a worker. A task is a command whose end is marked on the board.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "ipc/board.hpp"
#include "ipc/module.hpp"
#include "ipc/recipe.hpp"

namespace bulkhead::ipc {

/// Both kinds of id are unique within a run. 0 means no buffer or no module.
enum class BufferId : std::uint64_t {};
enum class ModuleId : std::uint64_t {};
constexpr BufferId last_value(BufferId /*tag*/) { return BufferId{UINT64_MAX}; }
constexpr ModuleId last_value(ModuleId /*tag*/) { return ModuleId{UINT64_MAX}; }

struct DefineModule {
  ModuleId id{};
  ModuleImage image;
};

/// Loads a module before any job needs it. A failure to load is reported when a job does need it.
struct PreloadModule {
  ModuleId id{};
};

/// Sent only when no task of this worker uses the module.
struct ForgetModule {
  ModuleId id{};
};

/// Sent with the buffer's CUDA IPC handle, or its memory file on the cpu device.
struct ShareBuffer {
  BufferId id{};
  std::uint64_t bytes = 0;
};

/// Sent only when no task of this worker uses the buffer.
struct DropBuffer {
  BufferId id{};
};

/// A task: runs the last Recipe sent. Sent with a memory file for each mapped slot, and then each delivery's file.
struct RunJob {
  std::vector<BufferId> sources;  ///< One for each slot.
  std::vector<ModuleId> modules;
  std::vector<std::uint32_t> keep;  ///< Slots whose handles the supervisor wants if the job is `ok`.
  std::vector<std::uint32_t> hash;
  bool alone = false;
};

/// A task: makes a shared buffer. Sent with the file of a `data` fill.
struct BuildBuffer {
  Type type = Type::u8;
  std::uint64_t count = 0;
  Fill fill;
  std::string open_error;  ///< Why the file could not be opened, if so. The worker then refuses the task.
};

/// A task: copies a shared buffer to a memory file.
struct DownloadBuffer {
  BufferId id{};
};

/// A task: frees all the device memory that the worker has pooled for reuse.
struct FreePooledMemory {};

using Command = std::variant<DefineModule, PreloadModule, ShareBuffer, DropBuffer, Recipe, RunJob, BuildBuffer,
                             DownloadBuffer, FreePooledMemory, ForgetModule>;

struct DeviceInfo {
  std::string model;
  std::string pci;
  std::uint32_t compute_capability = 0;  ///< 0 for the cpu device.
  std::uint64_t memory_bytes = 0;
  std::uint64_t granule = 0;
};

/// A worker's first message, sent before it makes its context.
struct Hello {
  std::vector<DeviceInfo> devices;  ///< Every visible device, by ordinal.
  std::string driver;
};

struct Ready {};

struct StartFailed {
  std::string reason;
  bool no_driver = false;
};

/// Why a task could not be done. The worker carries on.
struct Refusal {
  enum class Kind : std::uint8_t { module, launch, out_of_memory };
  Kind kind = Kind::launch;
  std::string name;
  std::string message;
  std::optional<std::int32_t> code;
  std::optional<std::uint32_t> step;
};
constexpr Refusal::Kind last_value(Refusal::Kind /*tag*/) { return Refusal::Kind::out_of_memory; }

struct Timing {
  double median_ms = 0;
  double min_ms = 0;
  double noise = 0;
  std::uint32_t samples = 0;
};

/// The details of a task that the board has no room for, sent before the task's mark. It comes with descriptors for
/// `saved` and then `kept`, or with the one descriptor that a BuildBuffer or DownloadBuffer made.
struct TaskReport {
  TaskNumber task = 0;
  std::optional<Refusal> refusal;
  std::uint32_t runs = 0;  ///< How many runs began.
  std::string output;
  std::optional<Timing> timing;
  std::vector<std::uint32_t> saved;
  std::vector<std::uint32_t> kept;
};

using Report = std::variant<Hello, Ready, StartFailed, TaskReport>;

}  // namespace bulkhead::ipc
