#include "supervisor/config/syntax/json.hpp"

#include <fmt/core.h>

#include "support/json_reader.hpp"
#include "support/text.hpp"

namespace bulkhead::config {
namespace {

using support::JsonValue;

/// `last` is the location of the node that was made last.
Node& make_node(Node::Kind kind, std::string_view text, Location& last, NodeStore& store) {
  Node& node = store.emplace_back();
  ++last.column;
  node.kind = kind;
  node.where = last;
  node.text = text;
  return node;
}

Node& node_from(const JsonValue& json, Location& last, NodeStore& store) {
  using Kind = JsonValue::Kind;
  if (json.kind() == Kind::string) return make_node(Node::Kind::scalar, json.text(), last, store);
  if (json.kind() != Kind::list && json.kind() != Kind::object) {
    return make_node(json ? Node::Kind::scalar : Node::Kind::null, json.json(), last, store);
  }
  Node& node = make_node(json.kind() == Kind::list ? Node::Kind::list : Node::Kind::map, "", last, store);
  for (const JsonValue& item : json.items()) {
    if (node.is_list()) {
      node.items.push_back(&node_from(item, last, store));
    } else {
      if (node.find(item.key()) != nullptr) fail("the key " + quote(item.key()) + " is repeated");
      node.add({&make_node(Node::Kind::scalar, item.key(), last, store), &node_from(item, last, store)});
    }
  }
  return node;
}

bool find_path(const Node& node, Location where, std::string& path) {
  if (node.where == where) return true;
  const std::size_t length = path.size();
  for (std::size_t i = 0; i < node.items.size(); ++i, path.resize(length)) {
    path += fmt::format("[{}]", i);
    if (find_path(*node.items[i], where, path)) return true;
  }
  for (const Pair& pair : node.pairs) {
    if (pair.key->where == where) return true;
    path += (path.empty() ? "" : ".") + pair.key->text;
    if (find_path(*pair.value, where, path)) return true;
    path.resize(length);
  }
  return false;
}

}  // namespace

Node& load_json(std::string_view text, std::uint32_t line, NodeStore& store) {
  try {
    Location last{line, 0};
    return node_from(support::JsonReader().parse(text), last, store);
  } catch (const support::JsonError& error) {
    fail(error.what());
  }
}

std::string path_to(const Node& root, Location where) {
  std::string path;
  find_path(root, where, path);
  return support::printable(path);
}

}  // namespace bulkhead::config
