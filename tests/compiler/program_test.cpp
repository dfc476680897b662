// The cache, and the limits on a compile. A script stands in for the compiler where one must misbehave.
#include <sys/stat.h>
#include <sys/wait.h>

#include <csignal>
#include <filesystem>
#include <thread>

#include "support/os/files.hpp"
#include "tests/compiler/harness.hpp"

namespace bulkhead::compiler {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Program : public CompileTest {
 protected:
  Program() {
    write("value.h", "#define VALUE 1\n");
    use("#include \"value.h\"\n__global__ void k(int* y) { *y = VALUE; }");
  }

  void use_compiler(const std::string& script) {
    write("cxx", "#!/bin/sh\n" + script + "\n");
    chmod(path("cxx").c_str(), 0700);
    environment_["CXX"] = path("cxx");
  }

  void use_endless_compiler() { use_compiler("trap '' TERM\nsleep 600 &\necho $! > new\nmv new pid\nwait"); }

  [[nodiscard]] pid_t await_grandchild() const {
    while (!os::is_file(path("pid"))) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    return std::stoi(*read_if_there(path("pid")));
  }
};

TEST_F(Program, AHitStartsNoCompiler) {
  use_compiler("echo >> calls\nexec c++ \"$@\"");
  const std::string first = image().path;
  const auto calls = read_if_there(path("calls"));
  EXPECT_EQ(image().path, first);
  EXPECT_EQ(read_if_there(path("calls")), calls);
  spec_.defines = {{"UNUSED", "1"}};
  EXPECT_NE(image().path, first);
  EXPECT_NE(read_if_there(path("calls")), calls);
  EXPECT_THAT(entries_starting(path("tmp"), ""), IsEmpty());
}

TEST_F(Program, AnEditIsSeenThoughSizeAndTimeAreTheSame) {
  EXPECT_EQ(run_for_int(), 1);
  const auto time = std::filesystem::last_write_time(path("value.h"));
  write("value.h", "#define VALUE 2\n");
  std::filesystem::last_write_time(path("value.h"), time);
  EXPECT_EQ(run_for_int(), 2);
}

TEST_F(Program, ANewHeaderThatShadowsAnOldOneIsSeen) {
  use("#include <deep.h>\n#if __has_include(\"extra.h\")\n#define VALUE 3\n#endif\n"
      "__global__ void k(int* y) { *y = VALUE; }");
  spec_.include = {path("first"), path("second")};
  write("second/deep.h", "#define VALUE 1\n");
  EXPECT_EQ(run_for_int(), 1);
  write("first/deep.h", "#define VALUE 2\n");
  EXPECT_EQ(run_for_int(), 2);
  write("extra.h", "");
  EXPECT_EQ(run_for_int(), 3);
}

TEST_F(Program, AHeaderNamedByAMacroIsWatchedToo) {
  use("#include HEADER\n__global__ void k(int* y) { *y = VALUE; }");
  spec_.defines = {{"HEADER", "\"value.h\""}};
  EXPECT_EQ(run_for_int(), 1);
  write("value.h", "#define VALUE 2\n");
  EXPECT_EQ(run_for_int(), 2);
}

TEST_F(Program, AnEditDuringTheCompileIsNotTakenForCompiled) {
  use_compiler("c++ \"$@\" && echo '#define VALUE 2' > value.h");
  EXPECT_EQ(run_for_int(), 1);
  EXPECT_EQ(run_for_int(), 2);
}

TEST_F(Program, HeadersThatIncludeEachOtherThroughTheirParentAreScannedOnce) {
  write("a/a.h", "#pragma once\n#include \"../b/b.h\"\n#include \"../a/a.h\"\n");
  write("b/b.h", "#pragma once\n#include \"../a/a.h\"\n#include \"../b/b.h\"\n#define VALUE 4\n");
  write("value.h", "#include \"a/a.h\"\n");
  EXPECT_EQ(run_for_int(), 4);
}

TEST_F(Program, ADamagedEntryOrImageIsCompiledAgain) {
  std::filesystem::resize_file(image().path, 100);
  EXPECT_EQ(run_for_int(), 1);
  std::filesystem::resize_file(entries_starting(path("cache/entries"), "").at(0), 50);
  EXPECT_EQ(run_for_int(), 1);
}

TEST_F(Program, CompilesOfOneSpecMayOverlap) {
  const std::array<Compilation, 3> all{start(), start(), start()};
  for (const Compilation& one : all) {
    int value = 0;
    LoadedModule(std::get<ipc::ModuleImage>(one.answer().outcome)).call(0, &value);
    EXPECT_EQ(value, 1);
  }
}

TEST_F(Program, AnUnwritableCacheIsAWarning) {
  environment_["BULKHEAD_CACHE"] = path("value.h/cache");
  const ipc::CompileAnswer answer = start().answer();
  EXPECT_THAT(std::get<ipc::ModuleImage>(answer.outcome).path, testing::StartsWith(path("fallback/")));
  EXPECT_THAT(answer.warnings, ElementsAre(AllOf(HasSubstr(path("value.h/cache")), HasSubstr("Not a directory"))));
}

TEST_F(Program, ATimeoutIsAnsweredAndLeavesNoFiles) {
  use_endless_compiler();
  request_.timeout_ms = 200;
  EXPECT_THAT(failure(), fails_as("COMPILE_TIMEOUT", "200 ms"));
  EXPECT_THAT(entries_starting(path("tmp"), ""), IsEmpty());
}

TEST_F(Program, TerminationEndsEveryDescendantAndLeavesNoFiles) {
  use_endless_compiler();
  const Compilation compilation = start();
  const pid_t grandchild = await_grandchild();
  kill(compilation.pid, SIGTERM);
  EXPECT_EQ(WEXITSTATUS(compilation.wait_status()), 128 + SIGTERM);
  EXPECT_NE(kill(grandchild, 0), 0);
  EXPECT_THAT(entries_starting(path("tmp"), ""), IsEmpty());
}

TEST_F(Program, ARunawayCompileMeetsTheMemoryLimit) {
  use("#define A(x) x x x x x x x x\n#define B(x) A(A(A(x)))\nB(B(B(B(1))))");
  environment_["BULKHEAD_COMPILE_MEMORY_MIB"] = "300";
  EXPECT_THAT(failure(), fails_as("COMPILE_OUT_OF_MEMORY", "300 MiB"));
}

TEST_F(Program, LongCompilerTextKeepsItsStart) {
  use_compiler("seq -f 'error %g' 100000\nexit 1");
  EXPECT_THAT(failure(),
              AllOf(fails_as("COMPILE_FAILED", "error 1\n", "left out"), testing::SizeIs(testing::Lt(9000))));
}

TEST_F(Program, AMissingCompilerComesWithAdvice) {
  environment_["PATH"] = path("nowhere");
  environment_["CXX"] = "";
  EXPECT_THAT(failure(), fails_as("NO_COMPILER", "install g++"));
}

}  // namespace
}  // namespace bulkhead::compiler
