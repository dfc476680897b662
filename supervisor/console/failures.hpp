// The summary's list of jobs that did not end as expected, in bounded memory.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "supervisor/model/result.hpp"
#include "supervisor/model/run.hpp"

namespace bulkhead::console {

class Failures {
 public:
  static constexpr std::size_t kGroupsAStatus = 10;
  static constexpr std::size_t kExamplesAGroup = 3;

  /// `command` is as `repeat_text` takes it.
  void add(const Result& result, std::string_view command);

  /// Paragraphs, each after a blank line.
  [[nodiscard]] std::string text() const;

 private:
  /// Failures of one entry of the config that have one cause.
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

  static std::string example(const Result& result, std::string_view command, bool first);

  ByStatus<Groups> groups_;
};

}  // namespace bulkhead::console
