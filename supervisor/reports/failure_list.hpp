// The HTML report's list of jobs that did not end as expected, grouped by cause so that memory stays bounded.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "supervisor/reports/run_view.hpp"

namespace bulkhead::reports {

class FailureList {
 public:
  static constexpr std::size_t kGroupsPerStatus = 20;
  static constexpr std::size_t kIdsPerGroup = 20;

  void add(const RunView& run, const Result& result);
  [[nodiscard]] std::string html() const;

 private:
  struct Group {
    std::string name;
    std::string cause;
    std::string heading;  ///< This and `details` are HTML, and describe the group's first job.
    std::string details;
    std::vector<std::string> other_ids;
    std::uint64_t others = 0;
  };

  static std::string others_html(const Group& group);

  ByStatus<std::vector<Group>> groups_;
  std::uint64_t unlisted_ = 0;
};

}  // namespace bulkhead::reports
