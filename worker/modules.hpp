// The modules that this worker knows, of which the most recently used stay loaded.
#pragma once

#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "ipc/messages.hpp"
#include "worker/device.hpp"
#include "worker/stream.hpp"

namespace bulkhead::worker {

class Modules {
 public:
  class CachedModule {
   public:
    Entry& entry(const std::string& written);
    Variable variable(const std::string& written);

   private:
    friend class Modules;
    ipc::ModuleImage image_;
    std::unique_ptr<Module> module_;
    bool used_ = false;  ///< Whether a job has used the module since it was loaded.
    ipc::TaskNumber last_task_ = 0;
  };

  Modules(Device& device, Stream& stream) : device_(device), stream_(stream) {}

  void define(ipc::DefineModule definition) { known_[definition.id].image_ = std::move(definition.image); }
  void preload(ipc::ModuleId id);
  void forget(ipc::ModuleId id);

  /// The module for one run, with its variables as they were compiled. With `same_symbols`, the run will first
  /// overwrite everything that the previous run's `symbols` wrote.
  CachedModule& for_run(ipc::ModuleId id, bool same_symbols);

 private:
  void load(CachedModule& cached);

  Device& device_;
  Stream& stream_;
  std::unordered_map<ipc::ModuleId, CachedModule> known_;
  std::vector<CachedModule*> loaded_;
};

}  // namespace bulkhead::worker
