// What the stand-ins for the worker and the compiler share with the tests that run them.
#pragma once

#include <csignal>
#include <cstdint>
#include <filesystem>
#include <string>

#include "support/os/files.hpp"

namespace bulkhead::stand_ins {

/// Where the worker says that a job's first buffer is.
inline constexpr std::uint64_t kBufferAddress = 0x7f12'0040'0000;
/// What the kernel `save` gives for its first buffer.
inline constexpr std::string_view kSavedBytes = "four";

/// Has a number of stand-ins killed as they start. Each takes one token from a folder, until none is left.
class Kills {
 public:
  explicit Kills(int count) {
    std::filesystem::create_directory(tokens(folder()));
    for (int i = 0; i < count; ++i) std::filesystem::create_directory(tokens(folder()) / std::to_string(i));
  }

  [[nodiscard]] std::string folder() const { return folder_.path(); }
  [[nodiscard]] auto left() const { return std::distance(std::filesystem::directory_iterator(tokens(folder())), {}); }

  /// For a stand-in to call. Any other folder has no tokens.
  static void die_if_due(const std::string& folder) {
    std::error_code none;
    for (const auto& token : std::filesystem::directory_iterator(tokens(folder), none)) {
      if (std::filesystem::remove(token)) std::raise(SIGKILL);
    }
  }

 private:
  static std::filesystem::path tokens(const std::string& folder) { return folder + "/stand-in-kills"; }

  os::TemporaryFolder folder_{"kills"};
};

}  // namespace bulkhead::stand_ins
