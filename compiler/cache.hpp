// Compiled modules on disk. An entry is a small record under its key, which names an image and the inputs that it was
// made from. An image is named for its contents, so no writer ever changes an image that a worker may be loading.
#pragma once

#include <optional>

#include "compiler/common/built_module.hpp"

namespace bulkhead::compiler {

class Cache {
 public:
  Cache(std::string folder, const support::Digest& key) : folder_(std::move(folder)), key_(key.hex()) {}

  /// Nothing if the entry is absent, damaged or out of date.
  [[nodiscard]] std::optional<ipc::ModuleImage> find() const;

  /// Throws std::system_error.
  [[nodiscard]] ipc::ModuleImage store(const BuiltModule& built) const;

 private:
  [[nodiscard]] std::string image_stem(std::string_view bytes) const;
  [[nodiscard]] std::string entry_path() const { return folder_ + "/entries/" + key_; }
  [[nodiscard]] std::string image_path(const std::string& name) const { return folder_ + "/images/" + name; }
  void check_usable(bool for_host_library) const;

  std::string folder_;
  std::string key_;
};

}  // namespace bulkhead::compiler
