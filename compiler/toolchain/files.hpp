#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "compiler/toolchain/text.hpp"

namespace bulkhead::compiler {

/// As many of the file's bytes as its size says; nothing unless the path names a readable regular file.
std::optional<std::string> read_if_there(const std::string& path);

/// Creates the file's folder if needed. Readers see all of the file or none. Throws std::system_error.
void write_file(const std::string& path, std::string_view bytes);

std::string folder_of(const std::string& path);

/// Joins the two, unless `path` is absolute.
std::string path_from(const std::string& folder, const std::string& path);

/// The paths of a folder's entries whose names start with `prefix`, sorted.
Strings entries_starting(const std::string& folder, std::string_view prefix);

}  // namespace bulkhead::compiler
