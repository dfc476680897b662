#include <dlfcn.h>
#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>

#include "supervisor/commands/isolation/command.hpp"
#include "supervisor/commands/isolation/trial.hpp"
#include "tests/machine.hpp"

namespace bulkhead::isolation {
namespace {

using Kind = config::DeviceChoice::Kind;
using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;

auto only_processes_isolate() {
  return AllOf(HasSubstr(R"({"mode":"shared_context","bystander_ok":false,"recovered":false)"),
               HasSubstr(R"({"mode":"context_per_thread","bystander_ok":false,"recovered":false)"),
               HasSubstr(R"({"mode":"process","bystander_ok":true,"recovered":true)"));
}

class Isolation : public testing::Test {
 protected:
  ~Isolation() override { std::filesystem::remove(script_); }

  int run(Kind kind, bool json) {
    testing::internal::CaptureStdout();
    testing::internal::CaptureStderr();
    const int status = isolation_command({{kind}, json, helper});
    output = testing::internal::GetCapturedStdout();
    errors = testing::internal::GetCapturedStderr();
    return status;
  }

  void replace_helper(const std::string& commands) {
    std::ofstream(script_) << "#!/bin/sh\n" << commands << '\n';
    std::filesystem::permissions(script_, std::filesystem::perms::owner_all);
    helper = script_;
  }

  std::filesystem::path helper = BULKHEAD_HELPER;
  std::string output;
  std::string errors;

 private:
  std::filesystem::path script_ =
      std::filesystem::temp_directory_path() / ("bulkhead-helper-" + std::to_string(::getpid()));
};

TEST_F(Isolation, OnlyProcessesIsolateOnTheCpu) {
  ASSERT_EQ(run(Kind::cpu, true), 0) << errors;
  EXPECT_THAT(output, only_processes_isolate());
  EXPECT_THAT(output, HasSubstr(R"("faulter":{"code":11,"name":"SIGSEGV","right":false},"bystander":{"code":0)"));
}

TEST_F(Isolation, OnlyProcessesIsolateOnAGpu) {
  BULKHEAD_NEEDS_FOR_GPU(BULKHEAD_HAS_CUDA && machine::has_nvidia_driver(), "a GPU and a build with a CUDA toolkit");
  ASSERT_EQ(run(Kind::cuda, true), 0) << errors;
  EXPECT_THAT(output, AllOf(only_processes_isolate(), HasSubstr("CUDA_ERROR_ILLEGAL_ADDRESS")));
}

TEST_F(Isolation, TheTableHasEachSidesError) {
  ASSERT_EQ(run(Kind::cpu, false), 0) << errors;
  EXPECT_THAT(output, ContainsRegex("shared_context +SIGSEGV .11. +SIGSEGV .11. +lost +no\n"));
  EXPECT_THAT(output, ContainsRegex("process +SIGSEGV .11. +no error +right +yes\n"));
}

TEST_F(Isolation, WithNoDriverCudaIsAnErrorAndAutoTakesTheCpu) {
  if (machine::has_nvidia_driver() || ::dlopen("libcuda.so.1", RTLD_LAZY) != nullptr) {
    GTEST_SKIP() << "this machine has a driver";
  }
  EXPECT_EQ(run(Kind::cuda, true), 3);
  EXPECT_THAT(errors, HasSubstr("--device cpu"));
  EXPECT_EQ(output, "");
  EXPECT_EQ(run(Kind::automatic, true), 0);
  EXPECT_THAT(errors, HasSubstr("the cpu device is used"));
  EXPECT_THAT(output, only_processes_isolate());
}

TEST_F(Isolation, TheTableFollowsWhatTheProcessesReport) {
  replace_helper(R"(printf '%s\n' 'device cuda:0 Model T' working faulting 'faulter 719 FAILED wrong' \
      'bystander 0 FINE wrong' 'new_context 719 FAILED wrong' 'context_reset 0 FINE right' 'new_process 2 FULL wrong')");
  ASSERT_EQ(run(Kind::cuda, false), 0) << errors;
  EXPECT_THAT(
      output,
      AllOf(HasSubstr("cuda:0 (Model T)"), ContainsRegex("shared_context +FAILED .719. +no error +wrong +yes\n"),
            ContainsRegex("process +FAILED .719. +no error +wrong +no\n"),
            HasSubstr("a context reset gave a right result"), HasSubstr("a new process gave FULL (2)")));
}

TEST_F(Isolation, ATrialThatNeverReachesItsFaultIsAnErrorAndNoRow) {
  replace_helper("echo device cuda:0; echo unusable out of memory");
  EXPECT_EQ(run(Kind::automatic, false), 3);
  EXPECT_EQ(errors, "bulkhead: out of memory\n");
  EXPECT_EQ(output, "");
  helper += ".missing";
  EXPECT_EQ(run(Kind::cpu, false), 3);
  EXPECT_THAT(errors, HasSubstr(".missing: No such file"));
}

TEST_F(Isolation, AProcessThatHangsIsEnded) {
  replace_helper("exec sleep 100000");
  EXPECT_THAT([&] { try_processes({.helper = helper, .time_allowed = std::chrono::seconds(1)}); },
              testing::ThrowsMessage<std::runtime_error>(HasSubstr("TIMED_OUT")));
  EXPECT_LT(::waitpid(-1, nullptr, WNOHANG), 0) << "a child is left";
}

}  // namespace
}  // namespace bulkhead::isolation
