#include "worker/modules.hpp"

#include <algorithm>

#include "worker/errors.hpp"

namespace bulkhead::worker {
namespace {

constexpr std::size_t kMostLoaded = 256;

std::size_t index_of(const std::vector<ipc::SymbolName>& names, const std::string& written) {
  const auto found = std::ranges::find(names, written, &ipc::SymbolName::written);
  if (found == names.end()) throw ipc::ProtocolError("a job uses a name that its module was not compiled with");
  return static_cast<std::size_t>(found - names.begin());
}

}  // namespace

Entry& Modules::CachedModule::entry(const std::string& written) {
  return module_->entry(index_of(image_.entries, written));
}

Variable Modules::CachedModule::variable(const std::string& written) {
  return module_->variable(index_of(image_.variables, written));
}

void Modules::preload(ipc::ModuleId id) {
  CachedModule& cached = known_.at(id);
  try {
    if (!cached.module_) load(cached);
  } catch (const TaskRefused&) {
    return;
  }
}

void Modules::forget(ipc::ModuleId id) {
  if (std::erase(loaded_, &known_.at(id)) > 0) stream_.drain();
  known_.erase(id);
}

Modules::CachedModule& Modules::for_run(ipc::ModuleId id, bool same_symbols) {
  CachedModule& cached = known_.at(id);
  const bool changed = cached.image_.stateful || (!cached.image_.variables.empty() && !same_symbols);
  if (!cached.module_ || (cached.used_ && changed)) load(cached);
  cached.used_ = true;
  cached.last_task_ = stream_.task();
  return cached;
}

void Modules::load(CachedModule& cached) {
  stream_.drain();
  const auto age = [this](const CachedModule* other) { return stream_.task() - other->last_task_; };
  CachedModule* evicted = &cached;
  if (!cached.module_ && loaded_.size() >= kMostLoaded) {
    if (CachedModule* oldest = *std::ranges::max_element(loaded_, {}, age); age(oldest) > 0) evicted = oldest;
  }
  evicted->module_.reset();
  std::erase(loaded_, evicted);

  cached.module_ = device_.load(cached.image_);
  cached.used_ = false;
  // A spare's task number never advances, and the modules that it preloads must still be evictable.
  cached.last_task_ = stream_.task() - 1;
  loaded_.push_back(&cached);
}

}  // namespace bulkhead::worker
