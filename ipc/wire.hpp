// Encodes structs as bytes, and decodes them. A child's bytes are untrusted: decoding checks every tag and length.
#pragma once

#include <boost/pfr/core.hpp>
#include <cstdint>
#include <cstring>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

namespace bulkhead::ipc {

/// The other side broke the protocol.
struct ProtocolError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class Encoder {
 public:
  explicit Encoder(std::string& out) : out_(out) {}

  template <class T>
  void put(const T& value) {
    if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
      out_.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else {
      boost::pfr::for_each_field(value, [this](const auto& field) { this->put(field); });
    }
  }
  void put(const std::string& text) {
    put(static_cast<std::uint32_t>(text.size()));
    out_ += text;
  }
  template <class T>
  void put(const std::vector<T>& items) {
    put(static_cast<std::uint32_t>(items.size()));
    for (const T& item : items) put(item);
  }
  template <class T>
  void put(const std::optional<T>& value) {
    put(value.has_value());
    if (value) put(*value);
  }
  template <class... Ts>
  void put(const std::variant<Ts...>& value) {
    put(static_cast<std::uint8_t>(value.index()));
    std::visit([this](const auto& alternative) { this->put(alternative); }, value);
  }

 private:
  std::string& out_;
};

class Decoder {
 public:
  explicit Decoder(std::string_view in) : in_(in) {}

  /// An enum needs a `last_value` overload in its namespace, which gives its largest valid value.
  template <class T>
  void get(T& value) {
    if constexpr (std::is_same_v<T, bool>) {
      value = bounded<std::uint8_t>(1) != 0;
    } else if constexpr (std::is_enum_v<T>) {
      using Number = std::underlying_type_t<T>;
      value = static_cast<T>(bounded<Number>(static_cast<Number>(last_value(T{}))));
    } else if constexpr (std::is_arithmetic_v<T>) {
      std::memcpy(&value, take(sizeof value).data(), sizeof value);
    } else {
      boost::pfr::for_each_field(value, [this](auto& field) { this->get(field); });
    }
  }
  void get(std::string& text) { text = take(length()); }
  template <class T>
  void get(std::vector<T>& items) {
    items.resize(length());
    for (T& item : items) get(item);
  }
  template <class T>
  void get(std::optional<T>& value) {
    value.reset();
    if (bounded<std::uint8_t>(1) != 0) get(value.emplace());
  }
  template <class... Ts>
  void get(std::variant<Ts...>& value) {
    const std::size_t tag = bounded<std::uint8_t>(sizeof...(Ts) - 1);
    std::size_t index = 0;
    ((index++ == tag ? get(value.template emplace<Ts>()) : void()), ...);
  }

  void expect_end() const {
    if (!in_.empty()) throw ProtocolError("a message has bytes left over");
  }

 private:
  std::string_view take(std::size_t count) {
    if (count > in_.size()) throw ProtocolError("a message is cut short");
    const std::string_view bytes = in_.substr(0, count);
    in_.remove_prefix(count);
    return bytes;
  }
  template <class Number>
  Number bounded(Number most) {
    Number number{};
    get(number);
    if (number > most) throw ProtocolError("a message has an unknown tag");
    return number;
  }
  /// Every item takes at least one byte, which limits how much memory a corrupt length can allocate.
  std::size_t length() {
    std::uint32_t count = 0;
    get(count);
    if (count > in_.size()) throw ProtocolError("a message is cut short");
    return count;
  }

  std::string_view in_;
};

template <class T>
std::string encode(const T& value) {
  std::string bytes;
  Encoder(bytes).put(value);
  return bytes;
}

template <class T>
T decode(std::string_view bytes) {
  T value{};
  Decoder decoder(bytes);
  decoder.get(value);
  decoder.expect_end();
  return value;
}

}  // namespace bulkhead::ipc
