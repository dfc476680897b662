// The closed set of verdicts.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

namespace bulkhead::inline model {

enum class Status : std::uint8_t {
  ok,
  mismatch,
  nondeterministic,
  fault,
  crash,
  timeout,
  compile_error,
  launch_error,
  skipped
};

inline constexpr std::array<std::string_view, 9> kStatusNames{
    "ok", "mismatch", "nondeterministic", "fault", "crash", "timeout", "compile_error", "launch_error", "skipped"};

constexpr std::string_view name_of(Status status) { return kStatusNames[static_cast<std::size_t>(status)]; }

/// One value for each status.
template <class Value>
class ByStatus {
 public:
  Value& operator[](Status status) { return values_[static_cast<std::size_t>(status)]; }
  const Value& operator[](Status status) const { return values_[static_cast<std::size_t>(status)]; }

 private:
  std::array<Value, kStatusNames.size()> values_{};
};

inline constexpr auto kStatuses = [] {
  std::array<Status, kStatusNames.size()> statuses{};
  for (std::size_t i = 0; i < statuses.size(); ++i) statuses[i] = static_cast<Status>(i);
  return statuses;
}();

class StatusSet {
 public:
  constexpr StatusSet() = default;
  constexpr explicit StatusSet(Status status) { add(status); }
  bool operator==(const StatusSet&) const = default;
  constexpr void add(Status status) { bits_ |= 1U << static_cast<unsigned>(status); }
  [[nodiscard]] constexpr bool contains(Status status) const {
    return (bits_ >> static_cast<unsigned>(status) & 1U) != 0;
  }

  [[nodiscard]] std::vector<Status> list() const {
    std::vector<Status> statuses;
    for (const Status status : kStatuses) {
      if (contains(status)) statuses.push_back(status);
    }
    return statuses;
  }

 private:
  unsigned bits_ = 0;
};

}  // namespace bulkhead::inline model
