// Runs the real bulkhead-compile in a folder of its own, and loads what it makes for the cpu device.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/types.h>

#include <map>
#include <memory>

#include "compiler/toolchain/files.hpp"
#include "ipc/host_module.hpp"
#include "ipc/module.hpp"
#include "support/os/descriptor.hpp"
#include "support/os/files.hpp"

namespace bulkhead::compiler {

inline constexpr std::uint32_t kHopper = 90;

/// A started bulkhead-compile.
struct Compilation {
  pid_t pid = 0;
  os::Descriptor answer_file;

  [[nodiscard]] int wait_status() const;
  [[nodiscard]] ipc::CompileAnswer answer() const;
};

class CompileTest : public testing::Test {
 protected:
  CompileTest();

  [[nodiscard]] std::string path(const std::string& name) const { return folder_.path().native() + "/" + name; }
  void write(const std::string& name, std::string_view text) const { write_file(path(name), text); }

  /// Makes this the request's source file, and these its entries.
  void use(std::string_view text, Strings entries = {"k"}, const std::string& name = "k.cu");

  [[nodiscard]] Compilation start() const;
  /// Each throws if the answer is of the other kind.
  [[nodiscard]] ipc::ModuleImage image() const;
  /// "NAME: message".
  [[nodiscard]] std::string failure() const;

  /// Runs one thread of the first entry, whose one parameter is an int*, and returns what it stored there.
  [[nodiscard]] int run_for_int() const;

  ipc::CompileRequest request_;
  ipc::ModuleSpec& spec_ = request_.spec;
  std::map<std::string, std::string> environment_;

 private:
  os::TemporaryFolder folder_{"test"};
};

class LoadedModule {
 public:
  explicit LoadedModule(const ipc::ModuleImage& image);

  const abi::HostModule* operator->() const { return module_; }

  template <class... Arguments>
  void call(std::size_t entry, Arguments... arguments) const {
    const std::vector<void*> pointers{&arguments...};
    module_->entries[entry].call(pointers.data());
  }

 private:
  std::unique_ptr<void, int (*)(void*)> library_;
  const abi::HostModule* module_ = nullptr;
};

/// Matches a failure of that name whose message has all the parts.
template <class... Parts>
auto fails_as(const std::string& name, const Parts&... parts) {
  return testing::AllOf(testing::StartsWith(name + ": "), testing::HasSubstr(parts)...);
}

}  // namespace bulkhead::compiler
