// What this process was started with.
#pragma once

#include <map>
#include <string>

namespace bulkhead::os {

using Environment = std::map<std::string, std::string>;

/// Empty when the variable is not set.
std::string environment(const char* name);

/// The absolute path of a program on the PATH, or of `name` itself if it has a slash. Empty if there is none.
std::string find_program(const std::string& name);

std::string own_program();
/// One of the programs that are installed beside this one. Throws std::system_error if it is missing.
std::string sibling_program(const std::string& name);

/// How many cores this process may run on.
std::size_t usable_cores();

}  // namespace bulkhead::os
