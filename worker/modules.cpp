#include "worker/modules.hpp"

#include <algorithm>

#include "worker/errors.hpp"

namespace bulkhead::worker {
namespace {

constexpr std::size_t kMostLoaded = 256;

std::size_t index_of(const std::vector<ipc::Lowered>& names, const std::string& written) {
  const auto found = std::ranges::find(names, written, &ipc::Lowered::written);
  if (found == names.end()) throw ipc::ProtocolError("a job names what its module was not compiled for");
  return static_cast<std::size_t>(found - names.begin());
}

}  // namespace

Entry& Modules::Mapping::entry(const std::string& written) { return module_->entry(index_of(image_.entries, written)); }

Variable Modules::Mapping::variable(const std::string& written) {
  return module_->variable(index_of(image_.variables, written));
}

void Modules::preload(ipc::ModuleId id) {
  Mapping& item = mappings_.at(id);
  try {
    if (!item.module_) load(item);
  } catch (const TaskRefused&) {
    return;
  }
}

void Modules::forget(ipc::ModuleId id) {
  if (std::erase(loaded_, &mappings_.at(id)) > 0) stream_.drain();
  mappings_.erase(id);
}

Modules::Mapping& Modules::for_run(ipc::ModuleId id, bool same_symbols) {
  Mapping& item = mappings_.at(id);
  const bool changed = item.image_.stateful || (!item.image_.variables.empty() && !same_symbols);
  if (!item.module_ || (item.used_ && changed)) load(item);
  item.used_ = true;
  item.last_task_ = stream_.task();
  return item;
}

void Modules::load(Mapping& item) {
  stream_.drain();
  const auto age = [this](const Mapping* other) { return stream_.task() - other->last_task_; };
  Mapping* leaving = &item;
  if (!item.module_ && loaded_.size() >= kMostLoaded) {
    if (Mapping* oldest = *std::ranges::max_element(loaded_, {}, age); age(oldest) > 0) leaving = oldest;
  }
  leaving->module_.reset();
  std::erase(loaded_, leaving);

  item.module_ = device_.load(item.image_);
  item.used_ = false;
  // A spare's task number never moves, and what it preloads must still be able to make way.
  item.last_task_ = stream_.task() - 1;
  loaded_.push_back(&item);
}

}  // namespace bulkhead::worker
