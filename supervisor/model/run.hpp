// A whole run: what it was asked to do, and how it ended.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "supervisor/model/status.hpp"
#include "support/hash.hpp"
#include "support/parsing.hpp"

namespace bulkhead::inline model {

struct DeviceRecord {
  std::string name;    ///< `cuda:0` or `cpu`.
  std::string model;   ///< `NVIDIA H100 80GB HBM3`.
  std::string driver;  ///< The CUDA version that the driver offers; empty for `cpu`.
  std::uint64_t memory_bytes = 0;
};

/// A file that the run's results depend on.
struct FileStamp {
  std::string path;
  support::Digest digest;

  bool operator==(const FileStamp&) const = default;
};

/// Part `index`, from 0, of a batch that is divided into `count` parts.
struct Shard {
  std::uint32_t index = 0;
  std::uint32_t count = 0;
};

/// Reads `I/N`.
inline std::optional<Shard> parse_shard(std::string_view text) {
  const std::size_t slash = text.find('/');
  const auto index = support::parse_number<std::uint32_t>(text.substr(0, slash));
  const auto count = support::parse_number<std::uint32_t>(text.substr(slash + 1));
  return index && count && *index < *count ? std::optional(Shard{*index, *count}) : std::nullopt;
}

struct RunInfo {
  std::filesystem::path config;  ///< As the user typed it.
  support::Digest config_digest;
  std::vector<std::string> assignments;  ///< `--set`.
  std::vector<std::string> only;
  std::vector<DeviceRecord> devices;
  std::uint32_t lanes = 1;  ///< Per device, as `spares` is.
  std::uint32_t spares = 2;
  std::uint64_t jobs = 0;  ///< How many results a finished run has.
  /// The words that, followed by `--only ID`, run one job again.
  std::vector<std::string> repeat_command;
  std::string shard;   ///< `I/N`; empty for a whole batch.
  std::string rerun;   ///< The folder whose failures this run repeats; empty if none.
  std::string device;  ///< The `--device` option: `cuda`, `cuda:0,2`, `cpu`.
  std::vector<FileStamp> files;
  bool served = false;  ///< The jobs came from clients: `config` is the socket, and `jobs` is 0.
};

enum class Ending : std::uint8_t { complete, interrupted, terminated, failed };

inline constexpr std::array<std::string_view, 4> kEndingNames{"complete", "interrupted", "terminated", "failed"};

constexpr std::string_view name_of(Ending ending) { return kEndingNames[static_cast<std::size_t>(ending)]; }

struct Counts {
  std::uint64_t jobs = 0;
  std::uint64_t done = 0;
  std::uint64_t failed = 0;  ///< Done, but not with a status that was expected.
  std::uint64_t restarts = 0;
};

struct RunOutcome {
  Ending ending = Ending::complete;
  std::string reason;  ///< Why the ending is `failed`.
  Counts counts;
  ByStatus<std::uint64_t> statuses;
  std::uint64_t recorded = 0;  ///< Lines in results.jsonl: fewer than are done if something could not be written.
  std::chrono::nanoseconds elapsed{};
  std::uint64_t earlier = 0;  ///< How many jobs were done before a resume. `elapsed` leaves their time out.
  bool served = false;
};

constexpr int exit_status(const RunOutcome& outcome) {
  switch (outcome.ending) {
    case Ending::complete: return outcome.counts.failed == 0 ? 0 : 1;
    case Ending::interrupted: return 130;
    case Ending::terminated: return 143;
    case Ending::failed: break;
  }
  return 3;
}

}  // namespace bulkhead::inline model
