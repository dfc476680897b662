// bulkhead-compile: turns one ModuleSpec into a ModuleImage. The supervisor starts it; see ipc/module.hpp.
#include <fcntl.h>

#include <csignal>
#include <cstdio>

#include "compiler/compile.hpp"
#include "compiler/watchdog.hpp"
#include "ipc/wire.hpp"
#include "support/os/descriptor.hpp"

int main(int argc, char** argv) {
  using namespace bulkhead;
  const bool is_child = argc == 2 && std::string_view(argv[1]) == compiler::kBuildFlag;
  if (!is_child) compiler::defer_termination();
  try {
    for (const int fd : {ipc::kCompileRequestFd, ipc::kCompileAnswerFd}) {
      if (fcntl(fd, F_SETFD, FD_CLOEXEC) != 0) os::throw_errno("this program is started by bulkhead, not by hand");
    }
    const std::string request = os::read_whole(ipc::kCompileRequestFd);
    const std::string answer = is_child ? ipc::encode(compiler::build(ipc::decode<compiler::BuildJob>(request)))
                                        : ipc::encode(compiler::compile(ipc::decode<ipc::CompileRequest>(request)));
    os::write_at(ipc::kCompileAnswerFd, answer, 0);
    // The answer stands whatever a compiler library's exit handlers would do.
    std::_Exit(0);
  } catch (const compiler::Terminated&) {
    return 128 + SIGTERM;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "bulkhead-compile: %s\n", error.what());
    return 1;
  }
}
