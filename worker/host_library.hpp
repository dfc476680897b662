// A module that is a shared object: host functions, or the kernels of the cpu device.
#pragma once

#include <deque>
#include <functional>

#include "ipc/host_module.hpp"
#include "worker/device.hpp"

namespace bulkhead::worker {

class HostLibrary : public Module {
 public:
  /// How this device calls an entry.
  using Caller = std::function<void(const abi::HostModule&, const abi::Entry&, const ipc::Step&, void** arguments)>;

  HostLibrary(const ipc::ModuleImage& image, Caller caller);
  ~HostLibrary() override;

  Entry& entry(std::size_t index) override { return entries_.at(index); }
  Variable variable(std::size_t index) override;

 private:
  class HostEntry : public Entry {
   public:
    HostEntry(const HostLibrary& library, const abi::Entry& entry);
    [[nodiscard]] const std::vector<Parameter>& parameters() const override { return parameters_; }
    void launch(const ipc::Step& step, void** arguments) override;

   private:
    const HostLibrary& library_;
    const abi::Entry& entry_;
    std::vector<Parameter> parameters_;
  };

  os::Descriptor copy_;
  void* handle_ = nullptr;
  const abi::HostModule* module_ = nullptr;
  Caller caller_;
  std::deque<HostEntry> entries_;
};

/// Calls a host function. If it throws, the worker exits with a crash, unless `after_throw` throws first.
void call_function(const abi::Entry& entry, void** arguments, const std::function<void()>& after_throw);

/// Reads a module's file. Throws TaskRefused.
std::string read_image(const ipc::ModuleImage& image);

}  // namespace bulkhead::worker
