// Prepares a config file's bytes for yaml-cpp, which reads UTF-8, UTF-16 and UTF-32 itself.
#pragma once

#include <string>
#include <string_view>

namespace bulkhead::config {

struct YamlSource {
  std::string bytes;  ///< What yaml-cpp parses.
  /// The UTF-8 text that yaml-cpp's marks point into, for checks and hints. For a UTF-16 or UTF-32 file, only the
  /// ASCII characters are right; the others just have the right length.
  std::string text;
};

/// Converts what yaml-cpp cannot read: Latin-1, lines that end in CR alone, and JSON's surrogate pairs. Throws
/// InputError for a file that is not text.
YamlSource prepare_yaml(std::string_view file);

}  // namespace bulkhead::config
