// Appends JSON to a string as it goes. Building a document for each result would cost more than running the job.
#pragma once

#include <array>
#include <charconv>
#include <cmath>
#include <concepts>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "support/text.hpp"

namespace bulkhead::support {

/// Writes the members of one object, without its braces. Keys are trusted to need no escapes.
class JsonWriter {
 public:
  explicit JsonWriter(std::string& out) : out_(out) {}

  /// An empty optional is written as null.
  template <class Value>
  void field(std::string_view key, const Value& value) {
    start(key);
    write(value);
  }

  /// Leaves out an empty optional, string or list.
  template <class Value>
  void field_if_any(std::string_view key, const Value& value) {
    if constexpr (requires { value.empty(); }) {
      if (!value.empty()) field(key, value);
    } else {
      if (value) field(key, *value);
    }
  }

  /// For a key that a user chose.
  void named_field(std::string_view name, std::string_view text) {
    separate();
    write(name);
    out_ += ':';
    write(text);
  }

  void json_field(std::string_view key, std::string_view json) {
    start(key);
    append_json_text(out_, json);
  }

  /// `members` is called with a writer for the nested object.
  template <class Members>
  void object(std::string_view key, const Members& members) {
    start(key);
    write_object(members);
  }

  template <class Item, class Members>
  void objects(std::string_view key, const std::vector<Item>& items, const Members& members) {
    start(key);
    write_list(items, [&](const Item& item) { write_object([&](JsonWriter& json) { members(json, item); }); });
  }

  template <class Members>
  void write_object(const Members& members) {
    out_ += '{';
    JsonWriter inner(out_);
    members(inner);
    out_ += '}';
  }

 private:
  void separate() {
    if (!first_) out_ += ',';
    first_ = false;
  }

  void start(std::string_view key) {
    separate();
    out_ += '"';
    out_ += key;
    out_ += '"';
    out_ += ':';
  }

  void write(std::string_view text) { append_json_string(out_, text); }

  /// An enum is written by the `name_of` beside it.
  template <class Enum>
    requires std::is_enum_v<Enum>
  void write(Enum value) {
    write(name_of(value));
  }

  template <std::integral Integer>
  void write(Integer value) {
    if constexpr (std::same_as<Integer, bool>) {
      out_ += value ? "true" : "false";
    } else {
      write_number(value);
    }
  }

  /// Six decimals keep a nanosecond of a time in milliseconds.
  void write(double value) {
    const double rounded = std::round(value * 1e6) / 1e6;
    if (std::isfinite(rounded)) {
      write_number(rounded);
    } else {
      out_ += "null";
    }
  }

  template <class Value>
  void write(const std::optional<Value>& value) {
    if (value) {
      write(*value);
    } else {
      out_ += "null";
    }
  }

  template <class Item>
  void write(const std::vector<Item>& items) {
    write_list(items, [this](const Item& item) { write(item); });
  }

  template <class Item, class WriteItem>
  void write_list(const std::vector<Item>& items, const WriteItem& write_item) {
    out_ += '[';
    for (const Item& item : items) {
      if (&item != items.data()) out_ += ',';
      write_item(item);
    }
    out_ += ']';
  }

  template <class Number>
  void write_number(Number value) {
    std::array<char, 32> digits{};
    const char* end = std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr;
    out_.append(digits.data(), static_cast<std::size_t>(end - digits.data()));
  }

  std::string& out_;
  bool first_ = true;
};

}  // namespace bulkhead::support
