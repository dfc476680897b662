// One job of a plan, with its variables applied.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "ipc/module.hpp"
#include "ipc/recipe.hpp"
#include "supervisor/model/status.hpp"
#include "support/hash.hpp"
#include "support/os/descriptor.hpp"

namespace bulkhead::inline model {

using Duration = std::chrono::nanoseconds;

/// A job's position in its plan. Every job that it depends on has a smaller index.
using JobIndex = std::uint32_t;

/// The submitter of a job: 0 for a batch, or a server's client number, from 1.
using Owner = std::uint64_t;

/// A file that a client has sent.
using SharedFile = std::shared_ptr<const os::Descriptor>;

struct JobRange {
  JobIndex first = 0;
  JobIndex end = 0;
  auto operator<=>(const JobRange&) const = default;
};

/// A declared buffer's contents. Equal keys mean equal bytes, so they share one copy on a device.
struct BufferValue {
  support::Digest key;
  ipc::Type type = ipc::Type::f32;
  std::uint64_t count = 0;
  ipc::Fill fill;
  std::string file;  ///< Absolute path of a `data` fill's file; otherwise `bytes` or `sent` has the data.
  std::string bytes;
  SharedFile sent;
};

/// Another job's `out` or `inout` slot.
struct JobOutput {
  JobIndex job = 0;
  std::uint32_t slot = 0;
};

/// Where a slot's initial contents come from. Empty unless the slot's `start` is `source`.
using BufferSource = std::variant<std::monostate, std::shared_ptr<const BufferValue>, JobOutput>;

struct Module {
  support::Digest key;  ///< A hash of `spec` and, in a server, of its files' contents.
  ipc::ModuleSpec spec;
  Duration compile_timeout{};
  std::function<bool()> is_current;  ///< In a server: whether its files are unchanged since the request.
};

struct Save {
  std::uint32_t slot = 0;  ///< The job's own buffer.
  std::string path;        ///< Relative to the run's `outputs/`, normalised, and never leaving it.
  std::string header;      ///< Written before the elements: a `.npy` header, or nothing for a raw file.
};

/// One element of a mapped slot.
struct Cell {
  std::uint32_t slot = 0;
  std::uint64_t index = 0;
};

struct Signal {
  Duration at{};
  Cell cell;
  ipc::Bits value = 0;
};

struct Heartbeat {
  Cell cell;
  Duration within{};
};

struct Stop {
  Cell cell;
  ipc::Bits value = 0;
  Duration grace{};
};

/// What a job does. Jobs of a sweep that differ only in their identity may share one Work.
struct Work {
  ipc::Recipe recipe;
  std::vector<BufferSource> sources;  ///< One for each of the recipe's slots.
  std::vector<std::shared_ptr<const Module>> modules;
  std::vector<Save> saves;
  std::vector<SharedFile> delivery_files;  ///< For each of the recipe's deliveries that has no handle.
  std::vector<JobRange> after;             ///< The `after` key. The job also depends on the jobs in `sources`.
  Duration timeout{};
  std::uint32_t retries = 0;
  std::optional<std::uint32_t> lane;
  StatusSet expect_status{Status::ok};
  std::vector<Signal> signals;  ///< Sorted by time.
  std::optional<Heartbeat> heartbeat;
  std::optional<Stop> stop;
};

struct JobIdentity {
  JobIndex index = 0;
  std::uint32_t entry = 0;  ///< Which item of the config's `jobs` it comes from.
  std::string id;
  std::string name;
  std::string vars;  ///< The swept variables as a JSON object; empty when there are none.
  Owner owner = 0;
  std::uint64_t request = 0;  ///< In a server: which of the client's request lines asked for the job.
};

struct Job : JobIdentity {
  std::shared_ptr<const Work> work;
};

}  // namespace bulkhead::inline model
