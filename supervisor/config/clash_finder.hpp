// Finds duplicates among millions of job ids or output paths, keeping only an eight-byte hash of each.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace bulkhead::config {

/// Works in two passes. The first keeps only hashes. The second, needed only if a hash repeats, is given the
/// same names again and says which clash.
class ClashFinder {
 public:
  enum class Kind : std::uint8_t {
    names,
    paths,  ///< A file also clashes with a folder of the same name.
  };
  explicit ClashFinder(Kind kind) : kind_(kind) {}

  void add(std::string_view name);
  /// Ends the first pass. False if no two names can clash.
  bool has_repeated_hashes();

  struct FirstUse {
    std::uint32_t owner = 0;
    std::string name;
  };
  /// The second pass. Returns the earlier use, if any, that `name` clashes with.
  std::optional<FirstUse> find_clash(std::string_view name, std::uint32_t owner);

 private:
  [[nodiscard]] std::vector<std::string_view> folders_of(std::string_view name) const;

  Kind kind_;
  std::vector<std::uint64_t> names_;
  std::vector<std::uint64_t> folders_;
  std::string last_folder_;
  std::vector<std::uint64_t> repeated_hashes_;
  std::unordered_map<std::string, FirstUse> first_uses_;
};

}  // namespace bulkhead::config
