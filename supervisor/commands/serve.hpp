// `bulkhead serve`: a long-lived run that takes its jobs from a socket.
#pragma once

#include <filesystem>

#include "supervisor/engine/session.hpp"

namespace bulkhead::commands {

struct ServeOptions : engine::SessionOptions {
  std::filesystem::path socket;
  bool until_eof = false;
};

/// Returns the exit status. Throws the same errors as `run::run`.
int serve_command(const ServeOptions& options);

}  // namespace bulkhead::commands
