#include <unistd.h>

#include <array>
#include <csignal>

#include "tests/compiler/harness.hpp"

namespace bulkhead::compiler {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using CpuModule = CompileTest;

TEST_F(CpuModule, RunsAThreadWithItsIndicesAndDescribesItsParameters) {
  use("__global__ void k(int n, float a, float* __restrict__ y, int4 v) { y[blockIdx.x * blockDim.x + threadIdx.x] = "
      "n * a + v.w; }");
  const ipc::ModuleImage made = image();
  EXPECT_TRUE(made.host_library);
  EXPECT_FALSE(made.prints);
  EXPECT_FALSE(made.stateful);
  const LoadedModule module(made);
  EXPECT_FALSE(module->uses_barriers);
  std::vector<std::pair<unsigned, abi::ParameterKind>> parameters;
  parameters.reserve(module->entries[0].parameter_count);
  for (unsigned i = 0; i < module->entries[0].parameter_count; ++i) {
    parameters.emplace_back(module->entries[0].parameters[i].size, module->entries[0].parameters[i].kind);
  }
  using enum abi::ParameterKind;
  using std::pair;
  EXPECT_THAT(parameters, ElementsAre(pair(4, integer), pair(4, floating), pair(8, pointer), pair(16, other)));

  *module->thread = {.thread_index = {1, 0, 0}, .block_index = {1, 0, 0}, .block_size = {2, 1, 1}};
  std::array<float, 4> y{};
  struct alignas(16) Int4 {
    int x, y, z, w;
  };
  module.call(0, 3, 2.0F, y.data(), Int4{0, 0, 0, 1});
  EXPECT_THAT(y, ElementsAre(0, 0, 0, 7));
}

TEST_F(CpuModule, FindsKernelsHoweverTheyAreDeclared) {
  use(R"(
    #include <algorithm>
    #include <iostream>
    using namespace std;
    namespace a::b { template <class T, int N = 1> __global__ void scaled(T* y) { *y = N; } }
    namespace { __global__ void hidden(int* y) { *y = 2; } }
    static __global__ void __launch_bounds__(256) local(int* y) { *y = 3; }
    extern "C" { __global__ void plain(int* y) { *y = 4; } }
    __global__ void twice(int* y) { *y = 5; }
    __global__ void twice(float* y) { *y = 0; }
    __global__ void copy(int* y) { *y = 6; }
    __global__ void exp(int* y) { *y = 7; }
    void elsewhere();
    int main() { dim3 blockDim(4); elsewhere(); cout << blockDim.x; })",
      {"a::b::scaled<int>", "hidden", "local", "plain", "_Z5twicePi", "copy", "exp"});
  const ipc::ModuleImage made = image();
  EXPECT_FALSE(made.prints);
  EXPECT_FALSE(made.stateful);
  const LoadedModule module(made);
  for (int entry = 0; entry < 7; ++entry) {
    int value = 0;
    module.call(entry, &value);
    EXPECT_EQ(value, entry + 1);
  }
}

TEST_F(CpuModule, SaysWhatIsWrongWithAName) {
  use(R"(template <int N> __global__ void tiled() {}
         __global__ void twice(int*) {}
         __global__ void twice(float*) {}
         __device__ void helper() {}
         void host() {})");
  const auto failure_for = [&](const std::string& entry) {
    spec_.entries = {entry};
    return failure();
  };
  EXPECT_THAT(failure_for("absent"), fails_as("NO_SUCH_KERNEL", "absent", "twice", "tiled<...>"));
  EXPECT_THAT(failure_for("tiled"), fails_as("NO_SUCH_KERNEL", "is a template"));
  EXPECT_THAT(failure_for("tiled<float>"), fails_as("COMPILE_FAILED", "tiled<float>"));
  EXPECT_THAT(failure_for("twice"), fails_as("NO_SUCH_KERNEL", "ambiguous", "_Z5twicePi", "twice(float*)"));
  EXPECT_THAT(failure_for("helper"), fails_as("NO_SUCH_KERNEL", "__device__ function"));
  EXPECT_THAT(failure_for("host"), fails_as("NO_SUCH_KERNEL", "host function"));
}

TEST_F(CpuModule, ReportsErrorsAtTheUsersLines) {
  spec_.defines = {{"A", "1"}};
  use("__global__ void other(int* y) { *y = __shfl_sync(1, 1, 1); }\n__global__ void k() {\n  undeclared = 1;\n}\n");
  EXPECT_THAT(failure(), fails_as("COMPILE_FAILED", path("k.cu:3:3"), "undeclared"));
  use("__global__ void k() {\n  if (true) {\n}\n");
  EXPECT_THAT(failure(), AllOf(fails_as("COMPILE_FAILED", path("k.cu:3")), Not(HasSubstr("ulkheadEntry"))));
}

TEST_F(CpuModule, SharedAndConstantMemoryAreNotState) {
  use(R"(__constant__ int weights[3];
         __device__ int count;
         __global__ void unreached() { count++; printf("x"); }
         template <int N> __global__ void k(int* y) {
           __shared__ int a[N], b;
           static __shared__ volatile int c;
           __shared__ alignas(16) int d[4];
           a[threadIdx.x] = b = c = d[threadIdx.x] = weights[2];
           *y = __syncthreads_count(1) + a[0] + b + c + d[0];
         })",
      {"k<2>"});
  spec_.variables = {"weights"};
  const ipc::ModuleImage made = image();
  EXPECT_FALSE(made.stateful);
  EXPECT_FALSE(made.prints);
  const LoadedModule module(made);
  EXPECT_TRUE(module->uses_barriers);
  EXPECT_EQ(module->variables[0].size, 12);
  static_cast<int*>(module->variables[0].address())[2] = 10;
  module->thread->barrier = [](int predicate, unsigned* /*arrived*/) { return predicate != 0 ? 2U : 0U; };
  int value = 0;
  module.call(0, &value);
  EXPECT_EQ(value, 42);

  spec_.variables = {"wieghts"};
  EXPECT_THAT(failure(), fails_as("NO_SUCH_VARIABLE", "wieghts", "weights"));
}

TEST_F(CpuModule, LoadingAgainResetsState) {
  use(R"(__global__ void other() { __shared__ int calls; calls = 0; }
         template <class T> __device__ T next() { static T calls; return ++calls; }
         __global__ void k(int* y) { *y = next<int>(); if (*y < 0) printf("%d", *y); })");
  const ipc::ModuleImage made = image();
  EXPECT_TRUE(made.stateful);
  EXPECT_TRUE(made.prints);
  EXPECT_EQ(run_for_int(), 1);
  EXPECT_EQ(run_for_int(), 1);
}

TEST_F(CpuModule, FaultsReallyHappen) {
  use(R"(#include <cassert>
         __global__ void null() { *(int*)0 = 1; }
         __global__ void asserts() { assert(threadIdx.x == 1); }
         __global__ void traps() { __trap(); })",
      {"null", "asserts", "traps"});
  const LoadedModule module(image());
  module->thread->fault = [](int code) { _exit(code - 700); };
  const auto write_to_null = [&] {
    std::signal(SIGSEGV, SIG_DFL);  // A sanitizer's handler would turn the signal into an exit status.
    module.call(0);
  };
  EXPECT_EXIT(write_to_null(), testing::KilledBySignal(SIGSEGV), "");
  EXPECT_EXIT(module.call(1), testing::ExitedWithCode(10), "k.cu:3.*threadIdx.x == 1");
  EXPECT_EXIT(module.call(2), testing::ExitedWithCode(19), "");
}

TEST_F(CpuModule, ThePreludeComputesAsCudaDoes) {
  use(R"(
    #include <cuda_runtime.h>
    #include <cuda_bf16.h>
    #include <cuda_fp16.h>
    #define CHECK(...) if (!(__VA_ARGS__)) { *line = __LINE__; return; }
    __device__ __noinline__ float same(float x) { return x; }
    __global__ void k(int* line) {
      int i = 5; unsigned u = 2; float f = 1; unsigned long long w = 1;
      CHECK(atomicAdd(&i, 2) == 5 && atomicMax(&i, 9) == 7 && atomicCAS(&i, 9, 1) == 9 && i == 1)
      CHECK(atomicInc(&u, 2) == 2 && atomicDec(&u, 7) == 0 && u == 7 && atomicOr_system(&w, 2) == 1 && w == 3)
      CHECK(atomicAdd(&f, 1) == 1 && __ldg(&f) == 2)
      CHECK(alignof(float4) == 16 && alignof(float3) == 4 && alignof(char4) == 4 && alignof(double2) == 16)
      CHECK(make_int3(1, 2, 3).z == 3 && dim3(2).y == 1 && min(-1, 2) == -1 && max(1.5f, NAN) == 1.5f)
      CHECK(rsqrtf(4) == 0.5f && sizeof(sqrt(1.f)) == 4 && sizeof(rsqrt(1.f)) == 4 && __expf(same(0)) == 1 && cospi(1.) == -1)
      CHECK(__float2int_rn(2.5f) == 2 && __float2int_rz(1e20f) == INT_MAX && __float_as_uint(1) == 0x3F800000)
      CHECK(__clz(0) == 32 && __brev(1) == 1u << 31 && __byte_perm(0x11223344, 0x55, 0x0414) == 0x44553355)
      CHECK(__half_as_ushort(1.f) == 0x3C00 && __half_as_ushort(65519.f) == 0x7BFF && __hisinf(half(65520.f)) == 1)
      CHECK(__half_as_ushort(6e-8f) == 1 && __half_as_ushort(-0.f) == 0x8000 && __half2float(half(2049)) == 2048)
      CHECK(__bfloat16_as_ushort(__float2bfloat16(-2)) == 0xC000 && __bfloat162float(nv_bfloat16(259)) == 260)
      CHECK(__high2float(__hfma2(__floats2half2_rn(1, 2), __float2half2_rn(3), __float2half2_rn(1))) == 7)
      for (int bits = 0; bits <= 0x7C00; ++bits) CHECK(__half_as_ushort(float(__ushort_as_half(bits))) == bits)
      for (int bits = 0; bits <= 0x7F80; ++bits) CHECK(float(__ushort_as_bfloat16(bits)) == __int_as_float(bits << 16))
      *line = 0;
    })");
  EXPECT_EQ(run_for_int(), 0) << "is the line of the check that failed";
}

TEST_F(CpuModule, WhatNeedsAGpuDoesNotStopTheRestOfTheFile) {
  use(R"(#include <cooperative_groups.h>
    #include <cub/cub.cuh>
    #include <cuda_runtime.h>
    #include <thrust/device_vector.h>
    namespace cg = cooperative_groups;
    cudaEvent_t start;
    struct Timer { cudaEvent_t event; Timer(); void stop(); }; Timer::Timer() {} void Timer::stop() {}
    __device__ int total(int x) { return x + __shfl_down_sync(~0u, x, 1); }
    __device__ void meet(cg::thread_block block) { block.sync(); }
    __global__ void shuffles(int* y) { *y = total(*y); }
    __global__ void ptx(int* y) { asm volatile("mov.u32 %0, %laneid;" : "=r"(*y)); }
    __global__ void dynamic(int* y) { extern __shared__ int s[]; *y = s[0]; }
    __global__ void groups() { meet({}); }
    template <class T> __global__ void reduces(T* y) { using R = cub::BlockReduce<T, 32>; *y = R().Sum(*y); }
    __global__ void cudaAdd(int* y) { int start = 2, thrust = 3; asm volatile("" ::: "memory"); *y = start + thrust; }
    namespace host { void cudaAdd(cudaStream_t stream); }
    void launch(int* y) { cudaAdd<<<1, 1>>>(y); }
    void on_stream(int* y, cudaStream_t stream) { cudaAdd<<<1, 1, 0, stream>>>(y); }
    int main() { Timer timer; int* y; cudaMalloc(&y, 4); on_stream(y, 0); })",
      {"cudaAdd"});
  spec_.flags = {"--use_fast_math", "-maxrregcount", "32", "-Xptxas -O3", "-arch=sm_80", "-lineinfo", "-ftz=true"};
  spec_.libs = {"cublas"};
  EXPECT_EQ(run_for_int(), 5);

  const std::map<std::string, std::string> causes{{"shuffles", "k.cu:8 uses __shfl_down_sync"},
                                                  {"ptx", "inline PTX"},
                                                  {"dynamic", "extern __shared__"},
                                                  {"groups", "cooperative_groups"},
                                                  {"reduces<int>", "cub"},
                                                  {"launch", "<<<>>>"},
                                                  {"on_stream", "cudaStream_t"}};
  for (const auto& [entry, cause] : causes) {
    spec_.entries = {entry};
    spec_.functions = entry == "launch" || entry == "on_stream";
    EXPECT_THAT(failure(), fails_as("NEEDS_GPU", "a GPU is needed", cause));
  }
}

TEST_F(CpuModule, CallsHostFunctionsAndRefusesUnresolvedOnes) {
  use(R"(#include <numeric>
         #include <string>
         int missing();
         static std::string k(int* y) noexcept { int v[] = {1, 2, 3}; *y = std::accumulate(v, v + 3, 0); return "x"; }
         int broken() { return missing(); })");
  spec_.functions = true;
  EXPECT_EQ(run_for_int(), 6);
  EXPECT_EQ(LoadedModule(image())->thread, nullptr);
  spec_.entries = {"broken"};
  EXPECT_THAT(failure(), fails_as("COMPILE_FAILED", "missing()"));
}

TEST_F(CpuModule, TakesAnyPathAndAnyDefine) {
  const std::string folder = "größe, \"$HOME\" it's `x`/";
  write("up.h", "#define UP 1000\n");
  write(folder + "near it.h", "\xEF\xBB\xBF#include \"../up.h\"\r\n#define NEAR 100\r\n");
  write(folder + "inc, 2/far.h", "#define FAR 10\n");
  use("\xEF\xBB\xBF#include \"near it.h\"\r\n#include <far.h>\r\n"
      "__global__ void k(int* y) { assert(false); *y = UP + NEAR + FAR + max(PAIR) + N; }\r\n",
      {"k"}, folder + "k $1.cuh");
  spec_.include = {path(folder + "inc, 2")};
  spec_.defines = {{"PAIR", "1, sizeof(\"$ \") == 3 ? 2 : 0"}, {"NDEBUG", "1"}};
  spec_.flags = {"-DN=1 + 2"};
  EXPECT_EQ(run_for_int(), 1115);
  write(folder + "near it.h", "\nnonsense\n");
  EXPECT_THAT(failure(), fails_as("COMPILE_FAILED", path(folder + "near it.h:2")));
}

TEST_F(CpuModule, CompilesInlineTextAndTheBuiltins) {
  write("value.h", "#define VALUE 8\n");
  spec_.kind = ipc::SourceKind::cuda_text;
  spec_.source = "#include \"value.h\"\n__global__ void k(int* y) { *y = VALUE; }";
  spec_.entries = {"k"};
  EXPECT_EQ(run_for_int(), 8);

  spec_ = {.kind = ipc::SourceKind::builtin, .entries = {"matmul_tiled<16>", "reduce_sum", "failed_assert", "hang"}};
  const ipc::ModuleImage made = image();
  EXPECT_FALSE(made.stateful || made.prints);
}

TEST_F(CpuModule, RefusesManagedVariablesAndWideText) {
  use("__managed__ int flag; __global__ void k() {}");
  EXPECT_THAT(failure(), fails_as("MANAGED_MEMORY", "'flag'", "memory: mapped"));
  use(std::string("\xFF\xFE/\0/\0", 6));
  EXPECT_THAT(failure(), fails_as("COMPILE_FAILED", "UTF-16"));
}

}  // namespace
}  // namespace bulkhead::compiler
