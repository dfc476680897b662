// The two ways in which a task fails.
#pragma once

#include <exception>
#include <optional>
#include <string>
#include <utility>

#include "ipc/messages.hpp"

namespace bulkhead::worker {

/// The task cannot be done, but the worker can carry on.
struct TaskRefused : std::exception {
  using Kind = ipc::Refusal::Kind;

  TaskRefused(Kind kind, std::string name, std::string message, std::optional<int> code = std::nullopt)
      : refusal{kind, std::move(name), std::move(message), code, std::nullopt} {}
  [[nodiscard]] const char* what() const noexcept override { return refusal.message.c_str(); }

  ipc::Refusal refusal;
};

/// A sticky error: this process can never use the device again.
struct StickyError : std::exception {
  StickyError(int error_code, std::string error_name, std::string error_text)
      : code(error_code), name(std::move(error_name)), text(std::move(error_text)) {}
  [[nodiscard]] const char* what() const noexcept override { return name.c_str(); }

  int code;
  std::string name;
  std::string text;
};

}  // namespace bulkhead::worker
