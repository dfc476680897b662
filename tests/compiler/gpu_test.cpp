// Compiling for a GPU needs a toolkit, but no GPU.
#include <random>

#include "compiler/common/compile_error.hpp"
#include "compiler/gpu/device_code.hpp"
#include "compiler/toolchain/toolchain.hpp"
#include "support/kernel_names.hpp"
#include "support/os/file_version.hpp"
#include "tests/compiler/harness.hpp"
#include "tests/machine.hpp"

namespace bulkhead::compiler {
namespace {

using testing::ElementsAre;

class GpuModule : public CompileTest {
 protected:
  void SetUp() override {
    BULKHEAD_NEEDS_FOR_GPU(machine::has_cuda_program("nvcc"), "a CUDA toolkit");
    request_.compute_capability = kHopper;
  }
};

class EitherCompiler : public GpuModule, public testing::WithParamInterface<ipc::Compiler> {
 protected:
  EitherCompiler() { spec_.compiler = GetParam(); }
};

INSTANTIATE_TEST_SUITE_P(Gpu, EitherCompiler, testing::Values(ipc::Compiler::nvrtc, ipc::Compiler::nvcc),
                         [](const auto& test) { return test.param == ipc::Compiler::nvrtc ? "nvrtc" : "nvcc"; });

Strings signatures(const std::vector<ipc::SymbolName>& names) {
  Strings all;
  for (const ipc::SymbolName& name : names) all.push_back(support::signature(name.symbol));
  return all;
}

TEST_P(EitherCompiler, FindsKernelsHoweverTheyAreDeclared) {
  use(R"(constexpr int kTile = 4;
         typedef float real;
         namespace ns { static __constant__ float weights[3]; }
         namespace ns { template <class T, int N = 1> __global__ void scaled(T* y) { *y = sinf(ns::weights[N]); } }
         namespace { __global__ void hidden() {} }
         static __global__ void local() {}
         extern "C" __global__ void plain() {}
         __global__ void twice(int*) {}
         __global__ void twice(float*) {})",
      {"ns::scaled<real>", "hidden", "ns::scaled<double, kTile / 2>", "local", "plain", "_Z5twicePi"});
  spec_.variables = {"ns::weights"};
  const ipc::ModuleImage made = image();
  EXPECT_THAT(signatures(made.entries),
              ElementsAre("void ns::scaled<float, 1>(float*)", "(anonymous namespace)::hidden()",
                          "void ns::scaled<double, 2>(double*)", "local()", "plain", "twice(int*)"));
  EXPECT_THAT(read_cubin(*read_if_there(made.path)).variables, testing::Contains(made.variables.at(0).symbol));
  EXPECT_FALSE(made.host_library || made.precompiled || made.prints || made.stateful);
}

TEST_P(EitherCompiler, SaysWhatIsWrongWithAName) {
  use(R"(template <int N> __global__ void tiled() {}
         __global__ void twice(int*) {}
         __global__ void twice(float*) {}
         __device__ int counter;
         __device__ void helper() {})");
  const auto failure_for = [&](const std::string& entry) {
    spec_.entries = {entry};
    return failure();
  };
  EXPECT_THAT(failure_for("tield<2>"), fails_as("NO_SUCH_KERNEL", "twice", "tiled<...>"));
  EXPECT_THAT(failure_for("tiled"), fails_as("NO_SUCH_KERNEL", "is a template"));
  EXPECT_THAT(failure_for("tiled<float>"), fails_as("COMPILE_FAILED", "tiled"));
  EXPECT_THAT(failure_for("twice"), fails_as("NO_SUCH_KERNEL", "ambiguous", "_Z5twicePf"));
  EXPECT_THAT(failure_for("helper"), fails_as("NO_SUCH_KERNEL", "__device__ function"));
  spec_.variables = {"absent"};
  EXPECT_THAT(failure_for("tiled<1>"), fails_as("NO_SUCH_VARIABLE", "counter"));
}

TEST_P(EitherCompiler, SeesPrintingStateAndManagedVariables) {
  use("__global__ void k() { printf(\"hello\"); }");
  const ipc::ModuleImage printing = image();
  EXPECT_TRUE(printing.prints && !printing.stateful);
  use("__global__ void k(int* y) { static int calls; *y = ++calls; }");
  const ipc::ModuleImage counting = image();
  EXPECT_TRUE(counting.stateful && !counting.prints);
  use("__managed__ int flag; __global__ void k() { flag = 1; }");
  EXPECT_THAT(failure(), fails_as("MANAGED_MEMORY", "'flag'", "memory: mapped"));
}

TEST_P(EitherCompiler, TakesAnyPathAndNoticesAnEditedHeader) {
  const std::string folder = "größe, \"$HOME\" it's `x`/";
  write(folder + "near it.h", "__device__ int near() { return threadIdx.x; }\r\n");
  write(folder + "inc, 2/far.h", "#define FAR 10\n");
  use("\xEF\xBB\xBF#include \"near it.h\"\r\n#include <far.h>\r\n"
      "__global__ void k(int* y) { *y = near() + FAR + max(PAIR); }\r\n",
      {"k"}, folder + "k $1.cuh");
  spec_.folder = path(folder);
  spec_.flags = {"-Iinc, 2", "-O3", "--use_fast_math", "-std=c++20", "-arch=sm_80"};
  spec_.defines = {{"PAIR", "1, (int)sizeof(\"$ \")"}};
  const std::string first = image().path;
  const auto stamp = os::version_of(entries_starting(path("cache/entries"), "").at(0));
  EXPECT_EQ(image().path, first);
  EXPECT_EQ(os::version_of(entries_starting(path("cache/entries"), "").at(0)), stamp);
  write(folder + "inc, 2/far.h", "\nnonsense\n");
  EXPECT_THAT(failure(), fails_as("COMPILE_FAILED", path(folder), "far.h(2)"));
}

TEST_P(EitherCompiler, CompilesTheBuiltinsAndFallsBackToPtxForANewerCard) {
  spec_.kind = ipc::SourceKind::builtin;
  spec_.entries = {"matmul_tiled<16>", "failed_assert"};
  const ipc::ModuleImage made = image();
  EXPECT_FALSE(made.prints || made.stateful);
  request_.compute_capability = 990;
  EXPECT_THAT(read_ptx(*read_if_there(image().path)).kernels, testing::Contains(made.entries[0].symbol));
  request_.compute_capability = 20;
  EXPECT_THAT(failure(), fails_as("NO_COMPILER", "sm_20"));
}

TEST_F(GpuModule, AWholeProgramGoesToNvccAndLibraryTagsAreNotState) {
  use(R"(#include <cooperative_groups.h>
         #include <cub/block/block_reduce.cuh>
         #include <cuda_fp16.h>
         #include <vector>
         __global__ void k(__half* y) {
           cooperative_groups::this_thread_block().sync();
           *y = cub::BlockReduce<float, 32>().Sum(float(*y));
         }
         int main() { std::vector<int> v; k<<<1, 32>>>(nullptr); })");
  EXPECT_FALSE(image().stateful);
  spec_.compiler = ipc::Compiler::nvrtc;
  EXPECT_THAT(failure(), fails_as("COMPILE_FAILED", "error"));
}

TEST_F(GpuModule, ReportsErrorsAtTheUsersLinesAndKeepsFlagsFromTheShell) {
  use("__global__ void k() {\n  undeclared = 1;\n}\n");
  EXPECT_THAT(failure(), fails_as("COMPILE_FAILED", path("k.cu(2)"), "undeclared"));
  spec_.flags = {"-Xptxas=$HOME"};
  EXPECT_THAT(failure(), fails_as("COMPILE_FAILED", "shell"));
}

TEST_F(GpuModule, AFunctionBecomesALibraryThatFindsItsOwnLibraries) {
  use(R"(__device__ int counter;
         __global__ void poke() { counter++; }
         extern "C" int answer_from_library();
         void launch() { poke<<<1, 1>>>(); }
         static double k(int* y) { return *y = answer_from_library(); }
         void only_main_needs();
         int main() { only_main_needs(); })",
      {"k", "launch"});
  spec_.functions = true;
  spec_.variables = {"counter"};
  EXPECT_THAT(failure(), fails_as("COMPILE_FAILED", "answer_from_library", "libs"));

  write("lib, 1/answer.cpp", "extern \"C\" int answer_from_library() { return 42; }");
  const std::string build = "cd '" + path("lib, 1") + "' && c++ -shared -fPIC answer.cpp -o libanswer.so";
  ASSERT_EQ(std::system(build.c_str()), 0);
  spec_.libs = {"-Llib, 1", "-lanswer"};
  const ipc::ModuleImage made = image();
  EXPECT_TRUE(made.host_library && made.prints && made.stateful);
  EXPECT_EQ(run_for_int(), 42);
  const LoadedModule module(made);
  EXPECT_STREQ(module->error_name(700), "cudaErrorIllegalAddress");
  EXPECT_EQ(module->variables[0].size, 4);
  EXPECT_EQ(module->thread, nullptr);
}

TEST_F(GpuModule, AFunctionWithoutDeviceVariablesIsStatelessAndIsNoKernel) {
  use("__global__ void poke(int* y) { *y = 1; }\nvoid k(int* y) { poke<<<1, 1>>>(y); }");
  spec_.functions = true;
  EXPECT_FALSE(image().stateful);
  EXPECT_THAT(entries_starting(path("cache/entries"), ""), testing::SizeIs(1)) << "a source just saved is cached too";
  spec_.entries = {"poke"};
  EXPECT_THAT(failure(), fails_as("NO_SUCH_KERNEL", "__global__"));
}

class Precompiled : public GpuModule {
 protected:
  std::string made_with(const std::string& options) {
    write("k.cu",
          "__constant__ int w; __device__ int n;\n"
          "namespace ns { __global__ void k(int* y) { __shared__ volatile int s[9000]; *y = s[*y] + w + n++; } }");
    const std::string command = find_toolchain(true).nvcc + " " + options + " " + path("k.cu") + " -o " + path("made");
    EXPECT_EQ(std::system(command.c_str()), 0);
    return read_if_there(path("made")).value_or("");
  }
};

TEST_F(Precompiled, IsCopiedAndReadInEveryFormat) {
  spec_.variables = {"w"};
  for (const auto& [kind, options] : {std::pair(ipc::SourceKind::ptx, "-ptx"),
                                      {ipc::SourceKind::cubin, "-cubin -arch=sm_90"},
                                      {ipc::SourceKind::cubin, "-cubin -arch=sm_90 -rdc=true"},
                                      {ipc::SourceKind::fatbin, "-fatbin -arch=sm_90 -Xfatbin=-compress=false"}}) {
    SCOPED_TRACE(options);
    spec_.kind = kind;
    use(made_with(options), {"ns::k"}, "module");
    const ipc::ModuleImage made = image();
    EXPECT_TRUE(made.precompiled && made.stateful && !made.prints);
    EXPECT_EQ(made.entries.at(0).symbol, "_ZN2ns1kEPi");
    EXPECT_EQ(made.variables.at(0).symbol, "w");
    EXPECT_EQ(read_if_there(made.path), read_if_there(spec_.source));
    spec_.entries = {"k"};
    EXPECT_THAT(failure(), fails_as("NO_SUCH_KERNEL", "ns::k"));
  }
}

TEST_F(Precompiled, ACompressedFatbinIsLeftToTheDriver) {
  spec_.kind = ipc::SourceKind::fatbin;
  use(made_with("-fatbin -arch=sm_90 -Xfatbin=-compress-all"), {"anything"}, "module");
  const ipc::ModuleImage made = image();
  EXPECT_TRUE(made.prints && made.stateful);
  EXPECT_EQ(made.entries.at(0).symbol, "");
}

TEST_F(Precompiled, EveryTruncationIsRefusedAndNoDamageCrashesTheReaders) {
  const std::string fatbin = made_with("-fatbin -arch=sm_90 -Xfatbin=-compress=false");
  const std::string cubin = made_with("-cubin -arch=sm_90");
  for (std::size_t size = 0; size < cubin.size(); ++size) ASSERT_THROW(read_cubin(cubin.substr(0, size)), CompileError);
  for (std::size_t size = 0; size < fatbin.size(); ++size)
    ASSERT_THROW(read_fatbin(fatbin.substr(0, size)), CompileError);
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    std::string damaged = fatbin;
    for (int i = 0; i < 8; ++i) damaged[random() % damaged.size()] = static_cast<char>(random());
    try {
      read_fatbin(damaged);
    } catch (const CompileError& refused) {
      ASSERT_EQ(refused.name, kBadModule) << "in round " << round;
    }
  }
}

TEST_F(CompileTest, BadPrecompiledFilesAreRefusedWithTheirCause) {
  request_.compute_capability = kHopper;
  spec_.kind = ipc::SourceKind::cubin;
  use("", {"k"}, "k.cubin");
  EXPECT_THAT(failure(), fails_as("BAD_MODULE", "k.cubin", "empty"));
  use("garbage", {"k"}, "k.cubin");
  EXPECT_THAT(failure(), fails_as("BAD_MODULE", "not a valid cubin"));
  use("\177ELF\2", {"k"}, "k.cubin");
  EXPECT_THAT(failure(), fails_as("BAD_MODULE", "truncated"));
  spec_.kind = ipc::SourceKind::ptx;
  use("garbage", {"k"}, "k.ptx");
  EXPECT_THAT(failure(), fails_as("BAD_MODULE", ".version"));
  use("// by hand\n.version 8.0\n.target sm_90\n.visible .entry k(.param .u64 .ptr .global p) { ret; }", {"k"},
      "k.ptx");
  EXPECT_FALSE(image().stateful);
  request_.compute_capability = 0;
  EXPECT_THAT(failure(), fails_as("NEEDS_GPU", "a GPU is needed"));
}

}  // namespace
}  // namespace bulkhead::compiler
