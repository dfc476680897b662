#include "support/json_reader.hpp"

#include <fmt/format.h>

#include <array>
#include <nlohmann/json.hpp>

#include "support/text.hpp"

namespace bulkhead::support {
namespace {

using Kind = JsonNode::Kind;

/// Fills an array of nodes from the calls of nlohmann's SAX interface.
class NodeCollector {
 public:
  explicit NodeCollector(std::vector<JsonNode>& nodes) : nodes_(nodes) {}

  bool null() { return add(Kind::null, "null"); }
  bool boolean(bool value) { return add(Kind::boolean, value ? "true" : "false"); }
  bool number_integer(std::int64_t value) { return add(Kind::number, fmt::format_int(value).c_str()); }
  bool number_unsigned(std::uint64_t value) { return add(Kind::number, fmt::format_int(value).c_str()); }
  bool number_float(double /*value*/, const std::string& text) { return add(Kind::number, text); }
  bool string(const std::string& text) { return add(Kind::string, text); }
  static bool binary(nlohmann::json::binary_t& /*bytes*/) { return false; }
  bool start_object(std::size_t /*size*/) { return open(Kind::object); }
  bool start_array(std::size_t /*size*/) { return open(Kind::list); }
  bool end_object() { return end_array(); }
  bool end_array() {
    const std::size_t first = open_[--depth_];
    nodes_[first].span = count_ - first;
    return true;
  }
  bool key(const std::string& text) {
    next().key = text;
    return true;
  }
  static bool parse_error(std::size_t position, const std::string& /*token*/, const nlohmann::json::exception& error) {
    // It reads "[json.exception...] parse error at line 1, column 5: CAUSE; last read: ...".
    std::string_view cause = error.what();
    cause.remove_prefix(cause.find("] ") + 2);
    if (cause.starts_with("parse error")) cause.remove_prefix(cause.find(": ") + 2);
    cause = cause.substr(0, cause.find("; last read"));
    throw JsonError(fmt::format("not valid JSON at byte {}: {}", position, printable(cause)));
  }

 private:
  JsonNode& next() { return count_ < nodes_.size() ? nodes_[count_] : nodes_.emplace_back(); }

  bool add(Kind kind, std::string_view text) {
    JsonNode& node = next();
    node.kind = kind;
    node.span = 1;
    node.text = text;
    ++count_;
    return true;
  }

  bool open(Kind kind) {
    if (depth_ == open_.size()) throw JsonError("the JSON goes past the limit: a nesting of 64");
    open_[depth_++] = count_;
    return add(kind, "");
  }

  std::vector<JsonNode>& nodes_;
  std::size_t count_ = 0;
  std::array<std::size_t, 64> open_;  ///< Where each unfinished list or object begins.
  std::size_t depth_ = 0;
};

}  // namespace

JsonValue JsonValue::operator[](std::string_view key) const {
  static const JsonNode absent;
  if (kind() != Kind::object) refuse("an object");
  for (const JsonNode* member = node_ + 1; member != node_ + node_->span; member += member->span) {
    if (member->key == key) return {*member, key};
  }
  return {absent, key};
}

std::vector<JsonValue> JsonValue::items() const {
  if (*this && kind() != Kind::list && kind() != Kind::object) refuse("a list");
  std::vector<JsonValue> items;
  for (const JsonNode* item = node_ + 1; item != node_ + node_->span; item += item->span) {
    items.emplace_back(*item, kind() == Kind::object ? item->key : key_);
  }
  return items;
}

std::string_view JsonValue::text() const {
  if (kind() != Kind::string) refuse("text");
  return node_->text;
}

std::vector<std::string> JsonValue::texts() const {
  std::vector<std::string> texts;
  for (const JsonValue& item : items()) texts.emplace_back(item.text());
  return texts;
}

std::string JsonValue::json() const {
  std::string out;
  if (kind() == Kind::string) append_json_string(out, text());
  if (kind() != Kind::list && kind() != Kind::object) return kind() == Kind::string ? out : node_->text;
  for (const JsonValue& item : items()) {
    if (!out.empty()) out += ',';
    if (kind() == Kind::object) {
      append_json_string(out, item.key());
      out += ':';
    }
    out += item.json();
  }
  return kind() == Kind::object ? '{' + out + '}' : '[' + out + ']';
}

void JsonValue::refuse(std::string_view wanted) const {
  if (key_.empty()) throw JsonError(fmt::format("the JSON is not {}", wanted));
  throw JsonError(*this ? fmt::format("'{}' is not {}", key_, wanted) : fmt::format("'{}' is missing", key_));
}

JsonValue JsonReader::parse(std::string_view text) {
  // The parser would take a zero byte for the end.
  if (text.find('\0') != std::string_view::npos) throw JsonError("not valid JSON: it has a zero byte in it");
  NodeCollector collector(nodes_);
  nlohmann::json::sax_parse(text.begin(), text.end(), &collector);
  return {nodes_.front(), ""};
}

}  // namespace bulkhead::support
