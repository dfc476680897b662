#include "supervisor/config/clash_finder.hpp"

#include <algorithm>

#include "support/hash.hpp"

namespace bulkhead::config {
namespace {

/// Only one real clash is reported, and this many repeated hashes cannot all be accidental collisions.
constexpr std::size_t kMostRepeatedHashes = 1024;

std::uint64_t hash_of(std::string_view name) { return support::digest_of(name).low; }

}  // namespace

std::vector<std::string_view> ClashFinder::folders_of(std::string_view name) const {
  std::vector<std::string_view> folders;
  if (kind_ == Kind::names) return folders;
  for (std::size_t slash = 0; (slash = name.find('/', slash + 1)) != std::string_view::npos;) {
    folders.push_back(name.substr(0, slash));
  }
  return folders;
}

void ClashFinder::add(std::string_view name) {
  names_.push_back(hash_of(name));
  const std::vector<std::string_view> folders = folders_of(name);
  if (folders.empty() || folders.back() == last_folder_) return;
  last_folder_ = folders.back();
  for (const std::string_view folder : folders) folders_.push_back(hash_of(folder));
}

bool ClashFinder::has_repeated_hashes() {
  std::ranges::sort(names_);
  std::ranges::sort(folders_);
  for (std::size_t i = 0; i < names_.size() && repeated_hashes_.size() < kMostRepeatedHashes; ++i) {
    if ((i > 0 && names_[i] == names_[i - 1]) || std::ranges::binary_search(folders_, names_[i])) {
      repeated_hashes_.push_back(names_[i]);
    }
  }
  return !repeated_hashes_.empty();
}

std::optional<ClashFinder::FirstUse> ClashFinder::find_clash(std::string_view name, std::uint32_t owner) {
  std::vector<std::string_view> parts = folders_of(name);
  parts.push_back(name);
  for (const std::string_view part : parts) {
    if (!std::ranges::binary_search(repeated_hashes_, hash_of(part))) continue;
    const auto [held, is_new] = first_uses_.try_emplace(std::string(part), FirstUse{owner, std::string(name)});
    const bool both_folders = part != name && part != held->second.name;
    if (!is_new && !both_folders) return held->second;
  }
  return std::nullopt;
}

}  // namespace bulkhead::config
