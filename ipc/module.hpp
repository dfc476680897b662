// A module before and after compiling: what the supervisor asks of `bulkhead-compile`, and what a worker loads.
#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace bulkhead::ipc {

enum class SourceKind : std::uint8_t { cuda_file, cuda_text, builtin, ptx, cubin, fatbin };
constexpr SourceKind last_value(SourceKind /*tag*/) { return SourceKind::fatbin; }

enum class Compiler : std::uint8_t { automatic, nvrtc, nvcc };
constexpr Compiler last_value(Compiler /*tag*/) { return Compiler::nvcc; }

struct Define {
  std::string name;
  std::string value;
};

/// One source with its options, and the kernels, functions and variables that one job uses from it.
struct ModuleSpec {
  SourceKind kind = SourceKind::cuda_file;
  std::string source;      ///< An absolute path; the text itself for `cuda_text`; empty for `builtin`.
  std::string folder;      ///< Absolute. The base for relative paths in `flags` and in a `cuda_text`'s #includes.
  bool functions = false;  ///< The entries are host functions, not kernels.
  std::vector<std::string> entries;    ///< As the config writes them: `saxpy`, `ns::gemm<float, 4>`.
  std::vector<std::string> variables;  ///< The names under `symbols`.
  std::vector<Define> defines;
  std::vector<std::string> include;  ///< Absolute folders.
  std::vector<std::string> flags;
  std::vector<std::string> libs;
  Compiler compiler = Compiler::automatic;
};

struct CompileRequest {
  ModuleSpec spec;
  std::uint32_t compute_capability = 0;  ///< 90 for an H100; 0 for the cpu device.
  std::uint64_t timeout_ms = 0;
  std::string fallback_cache;  ///< A folder that lasts as long as the run, for when the cache cannot be written.
};

/// A name from the spec, and the symbol that the module has for it.
struct SymbolName {
  std::string written;
  std::string symbol;  ///< Empty when only the driver can list the module's symbols.
};

struct ModuleImage {
  std::string path;                   ///< Its contents never change.
  bool host_library = false;          ///< A shared object that follows host_module.hpp; otherwise for the CUDA driver.
  bool precompiled = false;           ///< The user's own PTX, cubin or fatbin, not compiled by Bulkhead.
  std::vector<SymbolName> entries;    ///< In the spec's order.
  std::vector<SymbolName> variables;  ///< In the spec's order.
  bool prints = false;                ///< It may write to standard output, so its jobs run alone.
  bool stateful = false;              ///< It may have writable variables, so it is loaded afresh for every run.
};

struct CompileFailure {
  std::string name;  ///< COMPILE_FAILED, COMPILE_TIMEOUT, NO_SUCH_KERNEL, NEEDS_GPU, NO_COMPILER, BAD_MODULE...
  std::string message;
};

struct CompileAnswer {
  std::variant<ModuleImage, CompileFailure> outcome;
  std::vector<std::string> warnings;  ///< For the operator, about the machine rather than the source.
};

/// `bulkhead-compile` reads an encoded CompileRequest from the start of one file and writes its answer to the other.
inline constexpr int kCompileRequestFd = 3;
inline constexpr int kCompileAnswerFd = 4;

}  // namespace bulkhead::ipc
