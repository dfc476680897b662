#include "compiler/compile.hpp"

#include <fmt/core.h>
#include <malloc.h>

#include "compiler/cache.hpp"
#include "compiler/common/compile_error.hpp"
#include "compiler/common/embedded.hpp"
#include "compiler/cpu/build.hpp"
#include "compiler/gpu/build.hpp"
#include "ipc/wire.hpp"
#include "support/os/file_version.hpp"

namespace bulkhead::compiler {
namespace {

using ipc::SourceKind;

bool is_precompiled(SourceKind kind) {
  return kind == SourceKind::ptx || kind == SourceKind::cubin || kind == SourceKind::fatbin;
}

std::string read_source(const ipc::ModuleSpec& spec) {
  if (spec.kind == SourceKind::builtin) return std::string(embedded::builtin_source());
  if (spec.kind == SourceKind::cuda_text) return without_byte_order_mark(spec.source);
  std::string bytes;
  if (const std::error_code error = os::version_of(spec.source, UINT64_MAX, &bytes).error) {
    throw CompileError(kCompileFailed, fmt::format("cannot read {}: {}", spec.source, error.message()));
  }
  // NVRTC would quietly compile only the text before a NUL byte.
  if (spec.kind == SourceKind::cuda_file && bytes.find('\0') != std::string::npos) {
    throw CompileError(kCompileFailed, spec.source + " holds NUL bytes, so it is binary or UTF-16: save it as UTF-8");
  }
  return without_byte_order_mark(std::move(bytes));
}

support::Digest key_of(const ipc::CompileRequest& request, std::string_view source, const Toolchain& toolchain) {
  ipc::ModuleSpec spec = request.spec;
  if (spec.kind == SourceKind::builtin && spec.flags.empty()) spec.folder.clear();
  return support::digest_of(ipc::encode(spec) + ipc::encode(request.compute_capability) +
                            ipc::encode(support::digest_of(source)) + ipc::encode(identity_of(toolchain)));
}

ipc::CompileFailure failure_of(const std::exception& error) {
  const auto* failure = dynamic_cast<const CompileError*>(&error);
  return {std::string(failure != nullptr ? failure->name : kCompileFailed), shortened(error.what())};
}

BuildResult produce(const ipc::CompileRequest& request, const std::string& source, const Toolchain& toolchain) {
  if (is_precompiled(request.spec.kind)) return adopt_precompiled(request, source);
  return build_in_child({request, source, toolchain});
}

ipc::CompileAnswer answer(const ipc::CompileRequest& request) {
  const std::string source = read_source(request.spec);
  const Toolchain toolchain = find_toolchain(request.compute_capability != 0);
  const support::Digest key = key_of(request, source, toolchain);
  const Cache cache(cache_folder(), key);
  const Cache fallback(request.fallback_cache, key);
  if (auto image = cache.find()) return {*image};
  if (auto image = fallback.find()) return {*image};

  const BuildResult outcome = produce(request, source, toolchain);
  if (const auto* failure = std::get_if<ipc::CompileFailure>(&outcome)) return {*failure};
  try {
    return {cache.store(std::get<BuiltModule>(outcome))};
  } catch (const std::system_error& error) {
    const std::string folder = cache_folder();
    const std::string cause =
        fmt::format("the compile cache{}{} cannot be written ({})", folder.empty() ? "" : " ", folder, error.what());
    if (request.fallback_cache.empty()) throw CompileError(kCompileFailed, cause);
    return {fallback.store(std::get<BuiltModule>(outcome)),
            {cause + ", so modules are kept only for this run; BULKHEAD_CACHE names another folder"}};
  }
}

}  // namespace

BuildResult build(const BuildJob& job) {
  // NVRTC frees and takes memory all the time, and this process is too short-lived to gain from giving any back.
  mallopt(M_TOP_PAD, 64 << 20);
  mallopt(M_TRIM_THRESHOLD, 1 << 30);
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  try {
    const Workspace workspace(job.request, job.source, job.toolchain, job.scratch);
    BuiltModule built = workspace.compute_capability() == 0 ? build_for_cpu(workspace)
                        : workspace.spec().functions        ? build_gpu_functions(workspace)
                                                            : build_gpu_kernels(workspace);
    workspace.record_inputs(built);
    return built;
  } catch (const std::exception& error) {
    return failure_of(error);
  }
}

ipc::CompileAnswer compile(const ipc::CompileRequest& request) {
  try {
    return answer(request);
  } catch (const std::exception& error) {
    return {failure_of(error)};
  }
}

}  // namespace bulkhead::compiler
