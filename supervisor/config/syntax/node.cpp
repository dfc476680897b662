#include "supervisor/config/syntax/node.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace bulkhead::config {
namespace {

constexpr std::size_t kLargestUnindexedMap = 16;

std::string describe(const Node& node) {
  switch (node.kind) {
    case Node::Kind::null: return "nothing";
    case Node::Kind::scalar: return quote(node.text);
    case Node::Kind::list: return "a list";
    case Node::Kind::map: break;
  }
  return "a mapping";
}

}  // namespace

void Node::add(const Pair& pair) {
  pairs.push_back(pair);
  if (pairs.size() <= kLargestUnindexedMap) return;
  if (!index_) index_ = std::make_unique<std::unordered_map<std::string_view, std::size_t>>();
  for (std::size_t i = index_->size(); i < pairs.size(); ++i) index_->emplace(pairs[i].key->text, i);
}

const Pair* Node::find(std::string_view key) const {
  if (index_) {
    const auto found = index_->find(key);
    return found == index_->end() ? nullptr : &pairs[found->second];
  }
  for (const Pair& pair : pairs) {
    if (pair.key->text == key) return &pair;
  }
  return nullptr;
}

const Node* Node::get(std::string_view key) const {
  const Pair* pair = find(key);
  return pair == nullptr || pair->value->is_null() ? nullptr : pair->value;
}

const Node& Node::require(std::string_view key, std::string_view what) const {
  const Node* value = get(key);
  if (value == nullptr) fail(where, fmt::format("{} needs '{}'", what, key));
  return *value;
}

std::vector<const Node*> Node::one_or_many() const { return is_list() ? items : std::vector{this}; }

void Node::expect_list(std::string_view what) const {
  if (!is_list()) fail(where, fmt::format("{} must be a list, not {}", what, describe(*this)));
}

void Node::expect_map(std::string_view what) const {
  if (is_map()) return;
  const bool lacks_space = text.find(':') != std::string::npos;
  fail(where, fmt::format("{} must be a mapping of keys to values, not {}{}", what, describe(*this),
                          lacks_space ? "; put a space after the colon" : ""));
}

void Node::expect_keys(Words known, std::string_view what) const {
  if (checked_ == known.data()) return;
  expect_map(what);
  for (const Pair& pair : pairs) {
    if (std::ranges::find(known, pair.key->text) == known.end()) fail_unknown_key(pair, known, what);
  }
  checked_ = known.data();
}

void fail_unknown_key(const Pair& pair, Words known, std::string_view what) {
  const std::string& key = pair.key->text;
  std::string hint = suggestion(key, known);
  if (key.find(':') != std::string::npos) {
    hint = "; put a space after the colon, or quote this if it is text";
  } else if (hint.empty() && pair.value->is_null() && pair.value->text.empty()) {
    hint = "; if it belongs to the value before the comma, quote this value";
  } else if (hint.empty()) {
    hint = suggestion_or_list(key, known);
  }
  fail(pair.key->where, fmt::format("unknown key {} in {}{}", quote(key), what, hint));
}

const Pair* Layers::find(std::string_view name) const {
  for (auto map = maps.rbegin(); map != maps.rend(); ++map) {
    const Pair* pair = *map == nullptr ? nullptr : (*map)->find(name);
    if (pair != nullptr) return pair->value->is_null() ? nullptr : pair;
  }
  return nullptr;
}

std::vector<std::string_view> Layers::names() const {
  std::vector<std::string_view> names;
  for (const Node* map : maps) {
    if (map == nullptr) continue;
    for (const Pair& pair : map->pairs) {
      if (find(pair.key->text) == &pair) names.emplace_back(pair.key->text);
    }
  }
  return names;
}

}  // namespace bulkhead::config
