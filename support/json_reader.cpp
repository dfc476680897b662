#include "support/json_reader.hpp"

#include <fmt/format.h>

#include <array>
#include <boost/json/basic_parser_impl.hpp>
#include <boost/json/src.hpp>
#include <cmath>

#include "support/parsing.hpp"
#include "support/text.hpp"

namespace bulkhead::support {
namespace {

using Kind = JsonNode::Kind;

using Text = boost::json::string_view;
using Error = boost::system::error_code;

constexpr std::size_t kDeepestNesting = 64;

/// A handler for Boost.JSON's parser, which fills an array of nodes. Boost's own tree would round fractions.
class NodeCollector {
 public:
  static constexpr std::size_t max_array_size = SIZE_MAX;
  static constexpr std::size_t max_object_size = SIZE_MAX;
  static constexpr std::size_t max_string_size = SIZE_MAX;
  static constexpr std::size_t max_key_size = SIZE_MAX;

  explicit NodeCollector(std::vector<JsonNode>& nodes) : nodes_(nodes) { clear_next(); }

  bool on_null(Error& /*error*/) { return add(Kind::null, "null"); }
  bool on_bool(bool value, Error& /*error*/) { return add(Kind::boolean, value ? "true" : "false"); }
  bool on_int64(std::int64_t /*value*/, Text text, Error& /*error*/) { return add(Kind::number, text); }
  bool on_uint64(std::uint64_t /*value*/, Text text, Error& /*error*/) { return add(Kind::number, text); }
  bool on_double(double rounded, Text text, Error& /*error*/) {
    add(Kind::number, text);
    if (!std::isinf(rounded) || parse_number<double>(nodes_[count_ - 1].text)) return true;
    throw JsonError("not valid JSON: number overflow");
  }
  bool on_number_part(Text text, Error& /*error*/) { return extend(nodes_[count_].text, text); }
  bool on_string(Text text, std::size_t /*size*/, Error& /*error*/) { return add(Kind::string, text); }
  bool on_string_part(Text text, std::size_t /*size*/, Error& /*error*/) { return extend(nodes_[count_].text, text); }
  bool on_key(Text text, std::size_t /*size*/, Error& /*error*/) { return extend(nodes_[count_].key, text); }
  bool on_key_part(Text text, std::size_t size, Error& error) { return on_key(text, size, error); }
  bool on_array_begin(Error& /*error*/) { return open(Kind::list); }
  bool on_array_end(std::size_t /*size*/, Error& /*error*/) { return close(); }
  bool on_object_begin(Error& /*error*/) { return open(Kind::object); }
  bool on_object_end(std::size_t /*size*/, Error& /*error*/) { return close(); }
  static bool on_document_begin(Error& /*error*/) { return true; }
  static bool on_document_end(Error& /*error*/) { return true; }
  static bool on_comment(Text /*text*/, Error& /*error*/) { return true; }
  static bool on_comment_part(Text /*text*/, Error& /*error*/) { return true; }

 private:
  static bool extend(std::string& text, Text more) {
    text.append(more.data(), more.size());
    return true;
  }

  void clear_next() {
    JsonNode& next = count_ < nodes_.size() ? nodes_[count_] : nodes_.emplace_back();
    next.span = 1;
    next.key.clear();
    next.text.clear();
  }

  bool add(Kind kind, Text text) {
    nodes_[count_].kind = kind;
    extend(nodes_[count_++].text, text);
    clear_next();
    return true;
  }

  bool open(Kind kind) {
    open_.at(depth_++) = count_;
    return add(kind, "");
  }

  bool close() {
    const std::size_t first = open_[--depth_];
    nodes_[first].span = count_ - first;
    return true;
  }

  std::vector<JsonNode>& nodes_;
  std::size_t count_ = 0;
  std::array<std::size_t, kDeepestNesting> open_;  ///< Where each unfinished list or object begins.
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
  namespace json = boost::json;
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  json::parse_options options;
  options.max_depth = kDeepestNesting;
  json::basic_parser<NodeCollector> parser(options, nodes_);
  Error error;
  const std::size_t used = parser.write_some(false, text.data(), text.size(), error);
  if (error == json::error::too_deep) throw JsonError("the JSON's nesting is deeper than the limit of 64 levels");
  if (!error && used < text.size()) error = json::error::extra_data;
  if (!error) return {nodes_.front(), ""};
  const std::string cause = text.substr(used).starts_with('\0') ? "a zero byte" : error.message();
  throw JsonError(fmt::format("not valid JSON at byte {}: {}", used + 1, cause));
}

}  // namespace bulkhead::support
