// Reads and writes the header of NumPy's .npy files.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "supervisor/config/types.hpp"

namespace bulkhead::config {

/// Longer headers are refused, so reading this many bytes of a file is enough.
inline constexpr std::size_t kLongestNpyHeader = std::size_t{128} << 10;

struct NpyHeader {
  ipc::Type type = ipc::Type::f32;  ///< `bf16` for two-byte void, which is how NumPy stores its add-on bfloat16.
  Shape shape;                      ///< Empty for a single value.
  bool big_endian = false;
  bool fortran_order = false;
  std::uint64_t data_offset = 0;
};

/// Reads the first bytes of a file that is `file_bytes` long, and checks that its data is all there. Throws InputError.
NpyHeader parse_npy_header(std::string_view start, std::uint64_t file_bytes);

/// Version 1.0, C order. NumPy has no bf16, so its bits are labelled `uint16`.
std::string make_npy_header(ipc::Type type, const Shape& shape);

/// Whether the extension is `.npy`, in upper or lower case.
bool is_npy_path(std::string_view path);

}  // namespace bulkhead::config
