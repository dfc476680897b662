#include "supervisor/scheduling/module_table.hpp"

#include <algorithm>

#include "supervisor/scheduling/active_job.hpp"

namespace bulkhead::scheduling {

ModuleTable::ModuleTable(const Layout& layout, Actions& actions) : actions_(actions), served_(layout.served) {
  for (const DeviceSpec& device : layout.devices) {
    const std::uint32_t target = device.info.compute_capability;
    target_of_.push_back(std::ranges::find(targets_, target) - targets_.begin());
    if (target_of_.back() == targets_.size()) targets_.push_back(target);
  }
}

ModuleTable::Record& ModuleTable::request(const std::shared_ptr<const Module>& module, Owner owner) {
  if (records_.size() >= forget_at_) {
    std::erase_if(records_, [this](const auto& entry) { return forget(entry.second); });
    forget_at_ = records_.size() + kForgetEvery;
  }
  const Key key{module->key, module->compile_timeout};
  Record& record = records_[key];
  // A client that asks again may have mended what was wrong, such as a missing header.
  const auto failed = [](const Compiled& one) { return std::holds_alternative<ipc::CompileFailure>(one.outcome); };
  if (served_ && std::ranges::any_of(record.by_target, failed) && forget(record)) record = {};
  ++record.users;
  if (!record.by_target.empty()) return record;
  record.key = key;
  record.compiling = targets_.size();
  for (const std::uint32_t target : targets_) {
    const ipc::ModuleId id{++last_id_};
    compiling_[id] = {&record, record.by_target.size()};
    record.by_target.push_back({id});
    actions_.compile(id, module, target, owner);
  }
  return record;
}

void ModuleTable::release(Record& record) {
  if (--record.users > 0 || record.compiling == 0 || !served_) return;
  for (const Compiled& compiled : record.by_target) compiling_.erase(compiled.id);
  record.compiling = 0;
  forget(record);
  records_.erase(Key(record.key));
}

std::vector<ActiveJob*> ModuleTable::take_withdrawn() {
  std::vector<ActiveJob*> taken;
  for (const auto& [id, place] : compiling_) {
    std::erase_if(place.first->waiters, [&](ActiveJob* job) {
      if (job->withdrawn) taken.push_back(job);
      return job->withdrawn;
    });
  }
  return taken;
}

bool ModuleTable::forget(const Record& record) {
  if (record.users > 0 || record.compiling > 0) return false;
  for (const Compiled& compiled : record.by_target) actions_.forget_module(compiled.id);
  return true;
}

std::vector<ActiveJob*> ModuleTable::answer(ipc::ModuleId id,
                                            std::variant<ipc::ModuleImage, ipc::CompileFailure> outcome) {
  const auto waiting = compiling_.extract(id);
  if (waiting.empty()) return {};
  const auto [record, target] = waiting.mapped();
  Compiled& compiled = record->by_target[target];
  compiled.outcome = std::move(outcome);
  const auto* image = std::get_if<ipc::ModuleImage>(&compiled.outcome);
  compiled.trusted = image != nullptr && !image->precompiled;
  return --record->compiling == 0 ? std::exchange(record->waiters, {}) : std::vector<ActiveJob*>{};
}

}  // namespace bulkhead::scheduling
