#include "tests/compiler/harness.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>

#include "ipc/wire.hpp"

namespace bulkhead::compiler {

int Compilation::wait_status() const {
  int status = 0;
  waitpid(pid, &status, 0);
  return status;
}

ipc::CompileAnswer Compilation::answer() const {
  EXPECT_EQ(wait_status(), 0);
  return ipc::decode<ipc::CompileAnswer>(os::read_whole(answer_file.get()));
}

CompileTest::CompileTest() {
  request_.timeout_ms = 300'000;
  request_.fallback_cache = path("fallback");
  spec_.folder = folder_.path();
  environment_ = {{"BULKHEAD_CACHE", path("cache")}, {"TMPDIR", path("tmp")}};
  std::filesystem::create_directory(path("tmp"));
}

void CompileTest::use(std::string_view text, Strings entries, const std::string& name) {
  write(name, text);
  spec_.source = path(name);
  spec_.entries = std::move(entries);
}

Compilation CompileTest::start() const {
  const os::Descriptor request = os::make_memory_file("request", ipc::encode(request_));
  Compilation compilation{.answer_file = os::checked(memfd_create("answer", MFD_CLOEXEC), "memfd_create")};
  compilation.pid = fork();
  if (compilation.pid != 0) return compilation;
  setpgid(0, 0);
  const int answer = fcntl(compilation.answer_file.get(), F_DUPFD_CLOEXEC, 10);
  dup2(fcntl(request.get(), F_DUPFD_CLOEXEC, 10), ipc::kCompileRequestFd);
  dup2(answer, ipc::kCompileAnswerFd);
  for (const auto& [name, value] : environment_) setenv(name.c_str(), value.c_str(), 1);
  execl(BULKHEAD_COMPILE_PROGRAM, "bulkhead-compile", nullptr);
  _exit(127);
}

ipc::ModuleImage CompileTest::image() const {
  const auto outcome = start().answer().outcome;
  if (const auto* failed = std::get_if<ipc::CompileFailure>(&outcome)) {
    throw std::runtime_error(failed->name + ": " + failed->message);
  }
  return std::get<ipc::ModuleImage>(outcome);
}

std::string CompileTest::failure() const {
  const auto outcome = start().answer().outcome;
  const auto* failed = std::get_if<ipc::CompileFailure>(&outcome);
  if (failed == nullptr) throw std::runtime_error("it compiled");
  return failed->name + ": " + failed->message;
}

int CompileTest::run_for_int() const {
  int value = -1;
  LoadedModule(image()).call(0, &value);
  return value;
}

LoadedModule::LoadedModule(const ipc::ModuleImage& image) : library_(dlopen(image.path.c_str(), RTLD_NOW), dlclose) {
  if (!library_) throw std::runtime_error(dlerror());
  module_ = reinterpret_cast<abi::HostModuleGetter>(dlsym(library_.get(), "bulkhead_host_module"))();
}

}  // namespace bulkhead::compiler
