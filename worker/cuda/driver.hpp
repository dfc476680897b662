// The CUDA driver API, loaded at run time, and what its errors mean.
#pragma once

#include <cuda.h>

#include <string_view>

// cuda.h renames many of these to their current versions, and the members and the lookups follow it.
// clang-format off
#define BULKHEAD_DRIVER_CALLS(CALL) \
  CALL(cuInit) CALL(cuDriverGetVersion) CALL(cuGetErrorName) CALL(cuGetErrorString) CALL(cuDeviceGetCount) \
  CALL(cuDeviceGet) CALL(cuDeviceGetName) CALL(cuDeviceGetAttribute) CALL(cuDeviceTotalMem) CALL(cuDeviceGetPCIBusId) \
  CALL(cuDevicePrimaryCtxRetain) CALL(cuCtxSetCurrent) CALL(cuCtxGetId) CALL(cuCtxSynchronize) CALL(cuStreamCreate) \
  CALL(cuStreamQuery) CALL(cuStreamSynchronize) CALL(cuStreamWriteValue32) CALL(cuEventCreate) CALL(cuEventRecord) \
  CALL(cuEventElapsedTime) CALL(cuMemGetAllocationGranularity) CALL(cuMemCreate) CALL(cuMemRelease) \
  CALL(cuMemAddressReserve) CALL(cuMemAddressFree) CALL(cuMemMap) CALL(cuMemUnmap) CALL(cuMemSetAccess) \
  CALL(cuMemExportToShareableHandle) CALL(cuMemImportFromShareableHandle) CALL(cuMemHostRegister) \
  CALL(cuMemHostUnregister) CALL(cuMemHostGetDevicePointer) CALL(cuMemHostAlloc) CALL(cuMemFreeHost) \
  CALL(cuMemcpyAsync) CALL(cuMemcpyHtoDAsync) CALL(cuMemcpyDtoHAsync) CALL(cuMemsetD8Async) CALL(cuModuleLoadDataEx) \
  CALL(cuModuleUnload) CALL(cuModuleGetFunction) CALL(cuModuleGetGlobal) CALL(cuModuleGetFunctionCount) \
  CALL(cuModuleEnumerateFunctions) CALL(cuFuncGetName) CALL(cuFuncGetParamInfo) CALL(cuFuncGetAttribute) \
  CALL(cuFuncSetAttribute) CALL(cuLaunchKernel) CALL(cuLaunchKernelEx) CALL(cuIpcOpenMemHandle) \
  CALL(cuIpcCloseMemHandle) CALL(cuMemGetAddressRange)
// clang-format on

namespace bulkhead::worker::cuda {

struct Driver {
#define BULKHEAD_DECLARE(name) decltype(&::name) name = nullptr;  // NOLINT(bugprone-macro-parentheses)
  BULKHEAD_DRIVER_CALLS(BULKHEAD_DECLARE)
#undef BULKHEAD_DECLARE
};

/// The first call loads the driver's library, and may throw.
const Driver& driver();

/// Throws StickyError for a sticky error, and TaskRefused for any other.
[[noreturn]] void fail(CUresult result, std::string_view doing);
/// Throws StickyError, whatever the error.
[[noreturn]] void fail_for_good(CUresult result);

inline void require(CUresult result, std::string_view doing) {
  if (result != CUDA_SUCCESS) fail(result, doing);
}

int attribute_of(CUdevice device, CUdevice_attribute attribute);

}  // namespace bulkhead::worker::cuda
