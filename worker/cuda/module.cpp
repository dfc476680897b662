#include "worker/cuda/module.hpp"

#include <fmt/core.h>

#include <array>
#include <deque>

#include "support/units.hpp"
#include "worker/errors.hpp"
#include "worker/host_library.hpp"

namespace bulkhead::worker::cuda {
namespace {

constexpr std::uint32_t kPortableClusterBlocks = 8;

class Kernel : public Entry {
 public:
  Kernel(CUfunction function, const std::string& symbol, CUdevice device, CUstream stream)
      : function_(function),
        device_(device),
        stream_(stream),
        most_threads_(attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)),
        allowed_shared_bytes_(attribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)) {
    std::size_t offset = 0;
    std::size_t size = 0;
    while (driver().cuFuncGetParamInfo(function, parameters_.size(), &offset, &size) == CUDA_SUCCESS) {
      parameters_.push_back({static_cast<std::uint32_t>(size)});
    }
    const std::vector<support::ParameterClass> classes = support::parameter_classes(symbol);
    if (classes.size() != parameters_.size()) return;
    for (std::size_t i = 0; i < classes.size(); ++i) parameters_[i].kind = classes[i];
  }

  [[nodiscard]] const std::vector<Parameter>& parameters() const override { return parameters_; }

  void launch(const ipc::Step& step, void** arguments) override {
    if (const std::uint32_t threads = step.block.x * step.block.y * step.block.z; threads > most_threads_) {
      throw TaskRefused(
          TaskRefused::Kind::launch, "BAD_LAUNCH_SHAPE",
          fmt::format("a block of {} threads exceeds the {} allowed by the registers or launch bounds of {}", threads,
                      most_threads_, step.entry));
    }
    if (step.shared_bytes > allowed_shared_bytes_) allow_shared_memory(step.shared_bytes);

    std::array<CUlaunchAttribute, 2> attributes{};
    unsigned count = 0;
    if (const auto& cluster = step.cluster) {
      if (std::uint64_t{cluster->x} * cluster->y * cluster->z > kPortableClusterBlocks) {
        set(CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1);
      }
      attributes[count].id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
      attributes[count++].value.clusterDim = {cluster->x, cluster->y, cluster->z};
    }
    if (step.cooperative) {
      attributes[count].id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE;
      attributes[count++].value.cooperative = 1;
    }
    const CUlaunchConfig config{step.grid.x,
                                step.grid.y,
                                step.grid.z,
                                step.block.x,
                                step.block.y,
                                step.block.z,
                                static_cast<unsigned>(step.shared_bytes),
                                stream_,
                                attributes.data(),
                                count};
    require(driver().cuLaunchKernelEx(&config, function_, arguments, nullptr), "launch the kernel");
  }

 private:
  [[nodiscard]] std::uint32_t attribute(CUfunction_attribute which) const {
    int value = 0;
    require(driver().cuFuncGetAttribute(&value, which, function_), "ask about the kernel");
    return static_cast<std::uint32_t>(value);
  }

  void set(CUfunction_attribute which, int value) {
    require(driver().cuFuncSetAttribute(function_, which, value), "apply the launch settings");
  }

  void allow_shared_memory(std::uint64_t bytes) {
    const std::uint64_t fixed = attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
    const std::uint64_t limit = attribute_of(device_, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
    if (bytes > limit - fixed) {
      throw TaskRefused(TaskRefused::Kind::launch, "BAD_LAUNCH_SHAPE",
                        fmt::format("{} of shared memory, with the kernel's own {}, is past this GPU's limit of {}",
                                    support::size_text(bytes), support::size_text(fixed), support::size_text(limit)));
    }
    set(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, static_cast<int>(bytes));
    allowed_shared_bytes_ = bytes;
  }

  CUfunction function_;
  CUdevice device_;
  CUstream stream_;
  std::uint32_t most_threads_;
  std::uint64_t allowed_shared_bytes_;
  std::vector<Parameter> parameters_;
};

/// The symbol that a compiler gives to a variable such as `weights` or `ns::weights`.
std::string variable_symbol(std::string_view written) {
  if (written.find("::") == std::string_view::npos) return std::string(written);
  std::string symbol = "_ZN";
  for (std::size_t start = 0; start < written.size();) {
    const std::string_view part = written.substr(start, written.find("::", start) - start);
    if (!part.empty()) symbol += fmt::format("{}{}", part.size(), part);
    start += part.size() + 2;
  }
  return symbol + "E";
}

std::string advice_for(int code) {
  if (code == CUDA_ERROR_UNSUPPORTED_PTX_VERSION) return " (the PTX is newer than the driver)";
  if (code == CUDA_ERROR_NO_BINARY_FOR_GPU) return " (it was built for another GPU)";
  return "";
}

class LoadedModule : public Module {
 public:
  ~LoadedModule() override {
    if (module_ != nullptr) driver().cuModuleUnload(module_);
  }

  void load(const ipc::ModuleImage& image, CUdevice device, CUstream stream) {
    std::array<char, 8192> log{};
    std::array options{CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    std::array values{static_cast<void*>(log.data()), reinterpret_cast<void*>(log.size() - 1)};
    try {
      require(driver().cuModuleLoadDataEx(&module_, read_image(image).c_str(), options.size(), options.data(),
                                          values.data()),
              "load the module");
      for (const ipc::SymbolName& entry : image.entries) add_kernel(entry, device, stream);
      for (const ipc::SymbolName& variable : image.variables) add_variable(variable);
    } catch (TaskRefused& refused) {
      ipc::Refusal& refusal = refused.refusal;
      if (refusal.kind == TaskRefused::Kind::launch) refusal.kind = TaskRefused::Kind::module;
      refusal.message += advice_for(refusal.code.value_or(0));
      if (log[0] != '\0') refusal.message += fmt::format("\n{}", log.data());
      throw;
    }
  }

  Entry& entry(std::size_t index) override { return kernels_.at(index); }
  Variable variable(std::size_t index) override { return variables_.at(index); }

 private:
  [[nodiscard]] std::string find_symbol(const std::string& written) const {
    unsigned count = 0;
    require(driver().cuModuleGetFunctionCount(&count, module_), "list the module's kernels");
    std::vector<CUfunction> functions(count);
    if (count > 0) require(driver().cuModuleEnumerateFunctions(functions.data(), count, module_), "list the kernels");
    std::vector<std::string> symbols;
    for (CUfunction function : functions) {
      const char* name = nullptr;
      require(driver().cuFuncGetName(&name, function), "read a kernel's name");
      symbols.emplace_back(name);
    }
    const support::NameMatch match = support::match_name(written, symbols, "kernel");
    if (match.symbol.empty()) throw TaskRefused(TaskRefused::Kind::module, "NO_SUCH_KERNEL", match.error);
    return match.symbol;
  }

  void add_kernel(const ipc::SymbolName& entry, CUdevice device, CUstream stream) {
    const std::string symbol = entry.symbol.empty() ? find_symbol(entry.written) : entry.symbol;
    CUfunction function = nullptr;
    require(driver().cuModuleGetFunction(&function, module_, symbol.c_str()), "load the kernel " + entry.written);
    kernels_.emplace_back(function, symbol, device, stream);
  }

  void add_variable(const ipc::SymbolName& variable) {
    const std::string symbol = variable.symbol.empty() ? variable_symbol(variable.written) : variable.symbol;
    CUdeviceptr address = 0;
    std::size_t bytes = 0;
    require(driver().cuModuleGetGlobal(&address, &bytes, module_, symbol.c_str()),
            "find the variable " + variable.written);
    variables_.push_back({address, bytes});
  }

  CUmodule module_ = nullptr;
  std::deque<Kernel> kernels_;
  std::vector<Variable> variables_;
};

}  // namespace

std::unique_ptr<Module> load_module(const ipc::ModuleImage& image, CUdevice device, CUstream stream) {
  auto module = std::make_unique<LoadedModule>();
  module->load(image, device, stream);
  return module;
}

}  // namespace bulkhead::worker::cuda
