// The JSON reader, for run folders and for clients' requests. Numbers keep the digits that they were written with.
#pragma once

#include <charconv>
#include <concepts>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace bulkhead::support {

/// Says what is wrong with a document, but not which document it is.
struct JsonError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// One value of a parsed document. Nodes lie in one array, each list or object followed by its contents.
struct JsonNode {
  enum class Kind : std::uint8_t { null, boolean, number, string, list, object };
  Kind kind = Kind::null;
  std::size_t span = 1;  ///< This node and the nodes inside it.
  std::string key;
  std::string text;  ///< A string's contents, or another scalar's spelling.
};

/// A view of a value, or of an absent member. Asking for what it does not hold throws JsonError.
class JsonValue {
 public:
  using Kind = JsonNode::Kind;

  JsonValue(const JsonNode& node, std::string_view key) : node_(&node), key_(key) {}

  /// False for null, and for an absent member.
  explicit operator bool() const { return kind() != Kind::null; }
  [[nodiscard]] Kind kind() const { return node_->kind; }
  [[nodiscard]] std::string_view key() const { return key_; }

  JsonValue operator[](std::string_view key) const;
  /// The items of a list or the members of an object; none if absent.
  [[nodiscard]] std::vector<JsonValue> items() const;

  [[nodiscard]] std::string_view text() const;
  [[nodiscard]] std::string_view text_or_empty() const { return *this ? text() : std::string_view(); }
  [[nodiscard]] std::vector<std::string> texts() const;
  /// The value written as compact JSON again.
  [[nodiscard]] std::string json() const;

  template <class Value>
  [[nodiscard]] Value as() const {
    if constexpr (std::same_as<Value, bool>) {
      if (kind() != Kind::boolean) refuse("true or false");
      return node_->text == "true";
    } else if constexpr (std::is_arithmetic_v<Value>) {
      Value number{};
      const char* end = node_->text.data() + node_->text.size();
      const auto [stop, error] = std::from_chars(node_->text.data(), end, number);
      if (kind() != Kind::number || stop != end) refuse(std::integral<Value> ? "a whole number" : "a number");
      if (error != std::errc()) refuse("in range");
      return number;
    } else {
      return Value(text());
    }
  }

  template <class Value>
  [[nodiscard]] std::optional<Value> if_any() const {
    return *this ? std::optional(as<Value>()) : std::nullopt;
  }

  /// The enumerator whose place in `names` has this text.
  template <class Enum, class Names>
  [[nodiscard]] Enum one_of(const Names& names) const {
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (names[i] == text()) return static_cast<Enum>(i);
    }
    refuse("a known word");
  }

  /// Throws a JsonError which says that this value is not `wanted`.
  [[noreturn]] void refuse(std::string_view wanted) const;

 private:
  const JsonNode* node_;
  std::string_view key_;
};

/// Reuses its memory from one document to the next.
class JsonReader {
 public:
  /// The value is valid until the next call. Throws JsonError.
  JsonValue parse(std::string_view text);

 private:
  std::vector<JsonNode> nodes_;
};

}  // namespace bulkhead::support
