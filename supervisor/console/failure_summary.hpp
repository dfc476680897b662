// The summary's list of jobs that did not end as expected, grouped by cause so that memory stays bounded.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "supervisor/model/result.hpp"

namespace bulkhead::console {

class FailureSummary {
 public:
  static constexpr std::size_t kGroupsPerStatus = 10;
  static constexpr std::size_t kExamplesPerGroup = 3;

  /// `command` is passed on to `repeat_text`.
  void add(const Result& result, std::string_view command);

  /// One paragraph per group, each preceded by a blank line.
  [[nodiscard]] std::string text() const;

 private:
  /// The failures that come from the same item of the config's `jobs` and have the same cause.
  struct Group {
    std::uint32_t entry = 0;
    std::string cause;
    std::uint64_t count = 0;
    std::string examples;
  };
  struct Groups {
    std::vector<Group> listed;
    std::uint64_t unlisted = 0;
  };

  ByStatus<Groups> groups_;
};

}  // namespace bulkhead::console
