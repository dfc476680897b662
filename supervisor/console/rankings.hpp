// The summary's tables of benchmarks, in bounded memory.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "supervisor/model/result.hpp"
#include "supervisor/model/run.hpp"

namespace bulkhead::console {

class Rankings {
 public:
  static constexpr std::size_t kMostRows = 50;
  static constexpr std::size_t kMostTables = 100;

  explicit Rankings(std::vector<DeviceRecord> devices) : devices_(std::move(devices)) {}

  /// Takes the result of any job that is a benchmark, whatever its status.
  void add(const Result& result);

  /// One table per item of the config's `jobs`, each preceded by a blank line.
  [[nodiscard]] std::string text() const;

 private:
  struct Row {
    std::string id;
    std::string device;
    Timing timing;
  };
  struct Table {
    std::string name;
    std::vector<Row> fastest;  ///< Fastest first.
    std::uint64_t ranked = 0;
    std::uint64_t left_out = 0;
  };

  static std::string rows_text(const std::vector<Row>& rows);

  std::vector<DeviceRecord> devices_;
  std::map<std::uint32_t, Table> tables_;  ///< By item of the config's `jobs`.
  std::uint64_t unlisted_ = 0;
};

}  // namespace bulkhead::console
