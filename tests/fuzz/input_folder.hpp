// The only files that a fuzzed config or request may open.
#pragma once

#include <filesystem>

namespace bulkhead::fuzz {

/// A temporary folder with a few small sources and data files, made on first use and removed at exit.
///
/// A mutated path can name any file, however large or slow. So the linker sends the product's calls of `open` and
/// `glob` through wrappers, which refuse whatever lies outside this folder.
const std::filesystem::path& input_folder();

}  // namespace bulkhead::fuzz
