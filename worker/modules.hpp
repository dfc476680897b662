// The modules that this worker knows, of which the most recently used stay loaded.
#pragma once

#include <cstdint>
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
  class Mapping {
   public:
    Entry& entry(const std::string& written);
    Variable variable(const std::string& written);

   private:
    friend class Modules;
    ipc::ModuleImage image_;
    std::unique_ptr<Module> module_;
    bool used_ = false;  ///< Since it was loaded.
    ipc::TaskNumber last_task_ = 0;
  };

  Modules(Device& device, Stream& stream) : device_(device), stream_(stream) {}

  void define(ipc::DefineModule definition) { mappings_[definition.id].image_ = std::move(definition.image); }
  void preload(ipc::ModuleId id);
  void forget(ipc::ModuleId id);

  /// The module for one run, with its variables as they were compiled. With `same_symbols`, the run will first
  /// overwrite all that the last one's `symbols` wrote.
  Mapping& for_run(ipc::ModuleId id, bool same_symbols);

 private:
  void load(Mapping& item);

  Device& device_;
  Stream& stream_;
  std::unordered_map<ipc::ModuleId, Mapping> mappings_;
  std::vector<Mapping*> loaded_;
};

}  // namespace bulkhead::worker
