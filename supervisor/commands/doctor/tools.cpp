#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>

#include "compiler/toolchain/toolchain.hpp"
#include "supervisor/commands/doctor/await.hpp"
#include "supervisor/commands/doctor/checks.hpp"
#include "supervisor/processes/compilers.hpp"

namespace bulkhead::doctor {
namespace {

/// A temporary folder inside the compile cache, for the test compiles. No test compile is then a cache hit, each shows
/// whether the cache is writable, and nothing is left behind.
class EmptyCache {
 public:
  EmptyCache() = default;
  EmptyCache(const EmptyCache&) = delete;
  ~EmptyCache() {
    if (cache_.empty()) return;
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  [[nodiscard]] os::Environment environment() const {
    return cache_.empty() ? os::Environment() : os::Environment{{"BULKHEAD_CACHE", folder_}};
  }

  [[nodiscard]] CheckResult result_of(const std::vector<ipc::CompileAnswer>& answers) const {
    bool stored = false;
    for (const ipc::CompileAnswer& answer : answers) {
      if (!answer.warnings.empty()) {
        const std::string& warning = answer.warnings.front();
        return {"cache", compiler::replace_all(warning.substr(0, warning.rfind(';')), folder_, cache_),
                "set BULKHEAD_CACHE to a folder that you can write"};
      }
      stored |= std::holds_alternative<ipc::ModuleImage>(answer.outcome);
    }
    if (!stored) return {"cache", cache_ + " was not tested", "fix a compiler first: the test needs one"};
    return {"cache", cache_ + " can be written"};
  }

 private:
  std::string cache_ = compiler::cache_folder();
  std::string folder_ = fmt::format("{}/doctor-{}", cache_, ::getpid());
};

struct TestCompile {
  ipc::Compiler compiler;
  std::uint32_t compute_capability;
};

/// Waits for the cancelled compilers to exit, so that they can remove their temporary files.
void cancel_and_wait(processes::Reactor& reactor, processes::Compilers& compilers) {
  compilers.cancel();
  const auto deadline = os::Clock::now() + std::chrono::seconds(10);
  while (!compilers.all_gone() && os::Clock::now() < deadline) reactor.wait(deadline);
}

std::vector<ipc::CompileAnswer> compile_each(processes::Reactor& reactor, const EmptyCache& cache,
                                             const std::vector<TestCompile>& compiles) {
  processes::Compilers compilers(reactor, cache.environment());
  for (std::size_t i = 0; i < compiles.size(); ++i) {
    const ipc::ModuleSpec spec{.kind = ipc::SourceKind::cuda_text,
                               .source = "__global__ void probe(int* x) { x[threadIdx.x] = 1; }\n",
                               .folder = "/",
                               .entries = {"probe"},
                               .compiler = compiles[i].compiler};
    compilers.request(ipc::ModuleId{i + 1}, std::make_shared<Module>(Module{{}, spec, kCheckTimeout / 2}),
                      compiles[i].compute_capability);
  }
  std::vector<ipc::CompileAnswer> answers(compiles.size());
  std::size_t left = compiles.size();
  await(reactor, [&] {
    if (reactor.interruption() != 0) cancel_and_wait(reactor, compilers);
    for (auto& [id, answer] : compilers.poll(os::Clock::now())) {
      answers[static_cast<std::size_t>(id) - 1] = std::move(answer);
      --left;
    }
    return left == 0;
  });
  return answers;
}

CheckResult result_of(std::string subject, const ipc::CompileAnswer& answer, const std::string& success,
                      std::string remedy) {
  const auto* failure = std::get_if<ipc::CompileFailure>(&answer.outcome);
  if (failure == nullptr) return {std::move(subject), success};
  return {std::move(subject), failure->message.substr(0, failure->message.find('\n')), std::move(remedy)};
}

/// The last line that `program --version` prints.
std::string version_of(processes::Reactor& reactor, const std::string& program) {
  const os::Descriptor output = os::make_memory_file("bulkhead-version");
  const processes::Child child = reactor.spawn({{program, "--version"}, {os::kDevNull, output.get(), output.get()}});
  await(reactor, [&] { return child.status().has_value(); });
  if (child.status() != 0) throw std::runtime_error("it ended with " + os::status_text(*child.status()));
  const compiler::Strings lines = compiler::split(os::read_whole(output.get()), "\n");
  return lines.empty() ? "no version" : lines.back();
}

}  // namespace

CompilerChecks check_compilers(processes::Reactor& reactor, std::uint32_t compute_capability) {
  const compiler::Toolchain tools = compiler::find_toolchain(true);
  const EmptyCache cache;
  const std::vector<ipc::CompileAnswer> answers = compile_each(reactor, cache,
                                                               {{ipc::Compiler::automatic, 0},
                                                                {ipc::Compiler::nvrtc, compute_capability},
                                                                {ipc::Compiler::nvcc, compute_capability}});
  const std::string for_gpu = fmt::format(" compiled a kernel for sm_{}", compute_capability);
  return {result_of("host compiler", answers[0], tools.host_compiler + " compiled a kernel for the cpu device",
                    "install g++, or name a compiler in CXX; the cpu device and nvcc need one"),
          result_of("NVRTC", answers[1], (tools.nvrtc.empty() ? "libnvrtc" : tools.nvrtc) + for_gpu,
                    "install a CUDA toolkit, or name one in CUDA_HOME; without NVRTC, kernels need the slower nvcc"),
          result_of("nvcc", answers[2], tools.nvcc + for_gpu,
                    "install a CUDA toolkit, or name one in CUDA_HOME; `function` jobs and host headers need nvcc"),
          cache.result_of(answers)};
}

CheckResult check_sanitizer(processes::Reactor& reactor) {
  const char* subject = "compute-sanitizer";
  const char* remedy = "it comes with the CUDA toolkit; only `bulkhead explain` needs it";
  const std::string program = compiler::find_cuda_program(subject);
  if (program.empty()) return {subject, "not on the PATH or in a CUDA toolkit", remedy};
  try {
    return {subject, fmt::format("{}: {}", program, version_of(reactor, program))};
  } catch (const std::runtime_error& error) {
    return {subject, fmt::format("{}: {}", program, error.what()), remedy};
  }
}

}  // namespace bulkhead::doctor
