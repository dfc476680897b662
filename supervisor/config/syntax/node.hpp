// A YAML document as a tree that knows where each part was written. Scalars stay text.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "supervisor/config/syntax/input_error.hpp"

namespace bulkhead::config {

struct Node;

struct Pair {
  const Node* key = nullptr;
  const Node* value = nullptr;
  bool merged = false;  ///< The pair was merged in with `<<`.
};

struct Node {
  enum class Kind : std::uint8_t { null, scalar, list, map };

  Kind kind = Kind::null;
  Location where;
  std::string text;  ///< For a null, how it was spelt: `null` may be a name.
  std::vector<const Node*> items;
  std::vector<Pair> pairs;

  [[nodiscard]] bool is_null() const { return kind == Kind::null; }
  [[nodiscard]] bool is_scalar() const { return kind == Kind::scalar; }
  [[nodiscard]] bool is_list() const { return kind == Kind::list; }
  [[nodiscard]] bool is_map() const { return kind == Kind::map; }

  /// The key must be new to this map.
  void add(const Pair& pair);
  [[nodiscard]] const Pair* find(std::string_view key) const;
  /// Null when the key is absent or its value is null.
  [[nodiscard]] const Node* get(std::string_view key) const;
  /// `what` names the map in messages, here and below.
  [[nodiscard]] const Node& require(std::string_view key, std::string_view what) const;

  /// A list's items, or else this node alone.
  [[nodiscard]] std::vector<const Node*> one_or_many() const;

  void expect_list(std::string_view what) const;
  void expect_map(std::string_view what) const;
  /// Fails unless this is a map with no other keys. `known` must be static: a repeated check is skipped by its address.
  void expect_keys(Words known, std::string_view what) const;

 private:
  std::unique_ptr<std::unordered_map<std::string_view, std::size_t>> index_;  ///< Only for a large map.
  mutable const void* checked_ = nullptr;  ///< The `known` that `expect_keys` last accepted.
};

/// Owns nodes, whose addresses never change. An alias is a second pointer to its anchor's node.
using NodeStore = std::deque<Node>;

[[noreturn]] void fail_unknown_key(const Pair& pair, Words known, std::string_view what);

/// A stack of maps that are searched as one. A later map overrides an earlier one, and a null value removes the name.
struct Layers {
  std::array<const Node*, 3> maps{};

  [[nodiscard]] const Pair* find(std::string_view name) const;
  [[nodiscard]] std::vector<std::string_view> names() const;
};

}  // namespace bulkhead::config
