// The texts that CMakeLists.txt embeds in this part.
#pragma once

#include <string_view>

namespace bulkhead::embedded {

std::string_view builtin_source();
std::string_view host_module();
std::string_view prelude_atomics();
std::string_view prelude_cpu();
std::string_view prelude_halves();
std::string_view prelude_math();
std::string_view prelude_thunks();
std::string_view prelude_vectors();

}  // namespace bulkhead::embedded
