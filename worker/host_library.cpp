#include "worker/host_library.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <link.h>

#include <system_error>

#include "support/os/files.hpp"
#include "worker/errors.hpp"
#include "worker/exit_reason.hpp"

namespace bulkhead::worker {
namespace {

std::string path_of(const os::Descriptor& file) { return fmt::format("/proc/self/fd/{}", file.get()); }

support::ParameterClass class_of(abi::ParameterKind kind) {
  switch (kind) {
    case abi::ParameterKind::integer: return support::ParameterClass::integer;
    case abi::ParameterKind::floating: return support::ParameterClass::floating;
    case abi::ParameterKind::pointer: return support::ParameterClass::pointer;
    case abi::ParameterKind::other: break;
  }
  return support::ParameterClass::unknown;
}

/// Libraries such as cuBLAS take long to load and do not expect to be unloaded, so a module's dependencies stay loaded.
void keep_dependencies(void* handle) {
  link_map* own = nullptr;
  if (::dlinfo(handle, RTLD_DI_LINKMAP, &own) != 0) return;
  for (const link_map* next = own->l_next; next != nullptr; next = next->l_next) {
    ::dlopen(next->l_name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
  }
}

}  // namespace

std::string read_image(const ipc::ModuleImage& image) {
  try {
    return os::read_file(image.path);
  } catch (const std::system_error& error) {
    throw TaskRefused(TaskRefused::Kind::module, "BAD_MODULE",
                      fmt::format("cannot read the compiled module {}: {}", image.path, error.code().message()));
  }
}

// The loader shares one instance of a file, variables included, among all who open it. A private copy gives every
// load its own, and works where the cache is mounted noexec.
HostLibrary::HostLibrary(const ipc::ModuleImage& image, Caller caller)
    : copy_(os::make_memory_file("bulkhead-module", read_image(image))),
      handle_(::dlopen(path_of(copy_).c_str(), RTLD_NOW | RTLD_LOCAL)),
      caller_(std::move(caller)) {
  void* getter = handle_ != nullptr ? ::dlsym(handle_, "bulkhead_host_module") : nullptr;
  if (getter == nullptr) {
    const std::string cause = ::dlerror();
    if (handle_ != nullptr) ::dlclose(handle_);
    throw TaskRefused(TaskRefused::Kind::module, "BAD_MODULE", "cannot load the compiled module: " + cause);
  }
  keep_dependencies(handle_);
  module_ = reinterpret_cast<abi::HostModuleGetter>(getter)();
  for (std::size_t i = 0; i < image.entries.size(); ++i) entries_.emplace_back(*this, module_->entries[i]);
}

HostLibrary::~HostLibrary() {
  ::dlclose(handle_);
  // A library that cannot be unloaded is still known by its path, so no other file may get this descriptor's number.
  if (::dlopen(path_of(copy_).c_str(), RTLD_LAZY | RTLD_NOLOAD) != nullptr) copy_.release();
}

Variable HostLibrary::variable(std::size_t index) {
  const abi::Variable& variable = module_->variables[index];
  return {reinterpret_cast<Address>(variable.address()), variable.size};
}

HostLibrary::HostEntry::HostEntry(const HostLibrary& library, const abi::Entry& entry)
    : library_(library), entry_(entry) {
  for (const abi::Parameter& parameter : std::span(entry.parameters, entry.parameter_count)) {
    parameters_.push_back({parameter.size, class_of(parameter.kind)});
  }
}

void HostLibrary::HostEntry::launch(const ipc::Step& step, void** arguments) {
  library_.caller_(*library_.module_, entry_, step, arguments);
}

void call_function(const abi::Entry& entry, void** arguments, const std::function<void()>& after_throw) {
  std::string text = "the function threw an exception";
  try {
    entry.call(arguments);
    return;
  } catch (const std::exception& error) {
    text = fmt::format("{}: {}", text, error.what());
  } catch (...) {
    text += " that is not a std::exception";
  }
  after_throw();
  die(ipc::ExitReason::Kind::crash, 0, "UNCAUGHT_EXCEPTION", text);
}

}  // namespace bulkhead::worker
