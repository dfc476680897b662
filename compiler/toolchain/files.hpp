#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "compiler/toolchain/text.hpp"
#include "support/os/files.hpp"

namespace bulkhead::compiler {

/// Nothing unless it is a regular file that can be read.
std::optional<std::string> read_if_there(const std::string& path);

/// Makes its folder if need be. Readers see all of the file or none. Throws std::system_error.
void write_file(const std::string& path, std::string_view bytes);

std::string folder_of(const std::string& path);

/// `path` itself if it is absolute.
std::string path_from(const std::string& folder, const std::string& path);

/// The paths of a folder's entries whose names start so, sorted.
Strings entries_starting(const std::string& folder, std::string_view prefix);

}  // namespace bulkhead::compiler
