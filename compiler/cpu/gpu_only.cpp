#include "compiler/cpu/gpu_only.hpp"

#include <cctype>

#include "compiler/toolchain/text.hpp"

namespace bulkhead::compiler {
namespace {

std::string_view text_at(const Tokens& tokens, std::size_t at) { return at < tokens.size() ? tokens[at].text : ""; }

// clang-format off
const Words kIntrinsics = {
    "__shfl", "__ballot", "__any_sync", "__all_sync", "__uni_sync", "__activemask", "__syncwarp", "__match_a",
    "__reduce_", "__cvta_", "__isGlobal", "__isShared", "__isConstant", "__isLocal", "__pipeline_", "__mbarrier_",
    "__cluster", "__nv_fp8", "__nv_fp6", "__nv_fp4", "__nv_cvt_", "__nv_atomic_", "__nvvm_", "__hmma_", "__vadd",
    "__vsub", "__vabs", "__vavg", "__vcmp", "__vmax", "__vmin", "__vneg", "__vsad", "__vset", "__vhadd", "__vi",
    "__dp2a", "__fns", "__barrier_sync", "__prof_trigger", "tex1D", "tex2D", "tex3D", "texCubemap", "surf1D", "surf2D",
    "surf3D"};

const Words kCooperativeGroups = {
    "cooperative_groups", "nvcuda", "this_thread_block", "this_grid", "this_cluster", "tiled_partition",
    "coalesced_threads", "thread_block_tile", "coalesced_group", "grid_group"};

/// Spelled out, since users give names such as `cudaAdd` to their own kernels.
const Words kRuntime = {
    "cudaMalloc", "cudaFree", "cudaMem", "cudaDevice", "cudaGet", "cudaSetDevice", "cudaStream", "cudaEvent",
    "cudaError", "cudaSuccess", "cudaPeek", "cudaHostAlloc", "cudaHostRegister", "cudaHostUnregister", "cudaHostGet",
    "cudaFuncSet", "cudaFuncGet", "cudaFuncAttr", "cudaLaunch", "cudaOccupancy", "cudaGraph", "cudaTexture",
    "cudaSurface", "cudaCreate", "cudaDestroy", "cudaBind", "cudaArray_t", "cudaChannel", "cudaResource",
    "cudaPitched", "cudaExtent", "cudaPointer", "cudaProfiler", "cudaThreadSync", "cudaThreadExit", "cudaDataType",
    "cudaDriver", "cudaRuntime", "cudaGridDependency", "cudaTrigger", "CUresult", "CUdevice", "CUcontext", "CUstream",
    "CUmodule", "CUfunction", "CUtensorMap", "cuInit", "cuMem", "cuCtx", "cuDevice", "cuModule", "cuLaunch",
    "cuTensorMap", "cuComplex", "cuFloatComplex", "cuDoubleComplex", "make_cuComplex", "make_cuFloat", "make_cuDouble",
    "curand_", "CUBLAS_STATUS", "CUBLAS_OP"};
// clang-format on

/// `cublasSgemm`, but not a user's `cublas_reference`.
bool is_library_name(std::string_view word) {
  for (const std::string_view library :
       {"cublas", "curand", "cufft", "cusparse", "cusolver", "cudnn", "nccl", "nvtx"}) {
    if (word.size() > library.size() && word.starts_with(library)) return std::isupper(word[library.size()]) != 0;
  }
  return false;
}

/// The cpu device rounds only to nearest; conversions to integers are another matter.
bool has_directed_rounding(std::string_view word) {
  const bool directed = word.ends_with("_rz") || word.ends_with("_ru") || word.ends_with("_rd");
  return directed && word.starts_with("__") &&
         !starts_with_any(word, {"__float2int", "__float2uint", "__float2ll", "__float2ull", "__double2int",
                                 "__double2uint", "__double2ll", "__double2ull", "__half2int", "__bfloat162int"});
}

/// Every PTX instruction ends in a semicolon; an empty barrier, a `pause` or a symbol's label has none.
bool is_inline_ptx(const Tokens& tokens, std::size_t at) {
  if (!is_one_of(tokens[at].text, {"asm", "__asm", "__asm__"})) return false;
  while (at < tokens.size() && tokens[at].is_identifier()) ++at;
  for (++at; contains(text_at(tokens, at), "\""); ++at) {
    if (contains(tokens[at].text, ";")) return true;
  }
  return false;
}

bool is_dynamic_shared(const Tokens& tokens, std::size_t at) {
  if (tokens[at].text != "__shared__") return false;
  while (at > 0 && !is_one_of(tokens[at - 1].text, {";", "{", "}"})) --at;
  for (; at < tokens.size() && tokens[at].text != ";"; ++at) {
    if (tokens[at].text == "extern") return true;
  }
  return false;
}

bool is_library_namespace(const Tokens& tokens, std::size_t at) {
  if (!is_one_of(tokens[at].text, {"cub", "thrust", "cuda", "wmma", "cutlass", "cute"})) return false;
  // `mine::cuda::f` is the user's own.
  if (text_at(tokens, at - 1) == "::" && at >= 2 && tokens[at - 2].is_identifier() && tokens[at - 2].text != "using") {
    return false;
  }
  return text_at(tokens, at + 1) == "::" ||
         (text_at(tokens, at + 1) == ";" && at >= 2 &&
          (tokens[at - 1].text == "namespace" || text_at(tokens, at - 3) == "namespace"));
}

}  // namespace

std::string gpu_only_feature(const Tokens& tokens, std::size_t at) {
  const std::string_view word = tokens[at].text;
  if (word == "<<<" && text_at(tokens, at - 1) != "operator") return "a <<<>>> launch";
  if (!tokens[at].is_identifier()) return "";
  if (is_inline_ptx(tokens, at)) return "inline PTX";
  if (is_dynamic_shared(tokens, at)) return "extern __shared__";
  const bool listed = starts_with_any(word, kIntrinsics) || is_one_of(word, kCooperativeGroups) ||
                      starts_with_any(word, kRuntime) || is_library_name(word) || has_directed_rounding(word);
  return listed || is_library_namespace(tokens, at) ? std::string(word) : "";
}

bool is_toolkit_header(std::string_view name) {
  if (contains(name, "..")) return false;
  if (name.starts_with("cuda/")) return name.starts_with("cuda/std/") || !contains(name, ".");
  // clang-format off
  return starts_with_any(name, {"cub/", "thrust/", "cooperative_groups", "nvtx3/", "nv/target", "crt/"}) ||
         is_one_of(name, {
             "cuda.h", "cuda_runtime.h", "cuda_runtime_api.h", "device_launch_parameters.h", "device_functions.h",
             "device_atomic_functions.h", "device_types.h", "driver_types.h", "builtin_types.h", "host_defines.h",
             "vector_types.h", "vector_functions.h", "math_functions.h", "math_constants.h", "sm_20_atomic_functions.h",
             "sm_60_atomic_functions.h", "cuda_profiler_api.h", "cuda_pipeline.h", "cuda_pipeline_primitives.h",
             "cuda_awbarrier.h", "cuda_fp8.h", "cuda_fp6.h", "cuda_fp4.h", "cuda_texture_types.h", "cudaTypedefs.h",
             "mma.h", "cuComplex.h", "cublas.h", "cublas_v2.h", "cublasLt.h", "curand.h", "curand_kernel.h", "cufft.h",
             "cusparse.h", "cusolverDn.h", "cudnn.h", "nccl.h", "nvToolsExt.h", "nvrtc.h"});
  // clang-format on
}

bool is_toolkit_library(std::string_view name) {
  return is_one_of(name, {"cuda", "cudart", "cudadevrt", "cublas", "cublasLt", "curand", "cufft", "cusparse",
                          "cusolver", "cudnn", "nccl", "nvrtc", "nvToolsExt"});
}

}  // namespace bulkhead::compiler
