// The modules that jobs have asked for, each compiled once for each kind of device.
#pragma once

#include <map>
#include <unordered_map>
#include <utility>
#include <vector>

#include "supervisor/scheduling/ports.hpp"

namespace bulkhead::scheduling {

struct ActiveJob;

class ModuleTable {
 public:
  /// The key includes the compile's time limit, or one job's short limit would fail another job.
  using Key = std::pair<support::Digest, Duration>;

  struct Record {
    Key key;
    std::vector<Compiled> by_target;
    std::size_t compiling = 0;
    std::vector<ActiveJob*> waiters;
    std::size_t users = 0;  ///< Active jobs that use the module.
  };

  /// After this many new modules, those with no user are forgotten. The cache on disk still has them.
  static constexpr std::size_t kForgetEvery = 4096;

  ModuleTable(const Layout& layout, Actions& actions);

  /// Adds a user to the module, and starts compiling the module if it is new.
  Record& request(const std::shared_ptr<const Module>& module, Owner owner);
  /// Removes a user. In a server, a compile that has no user left is cancelled.
  void release(Record& record);
  /// Removes the withdrawn jobs from those waiting for a compile, and returns them.
  std::vector<ActiveJob*> take_withdrawn();
  /// Stores a compile's outcome, and returns the jobs that were waiting for the module if it was the last target.
  std::vector<ActiveJob*> answer(ipc::ModuleId id, std::variant<ipc::ModuleImage, ipc::CompileFailure> outcome);

  Compiled& for_device(Record& record, std::uint32_t device) const { return record.by_target[target_of_[device]]; }

 private:
  /// Tells the workers to unload the module. False if it still has a user or is compiling.
  bool forget(const Record& record);

  Actions& actions_;
  bool served_;
  std::size_t forget_at_ = kForgetEvery;
  std::vector<std::uint32_t> targets_;
  std::vector<std::size_t> target_of_;
  std::map<Key, Record> records_;
  std::unordered_map<ipc::ModuleId, std::pair<Record*, std::size_t>> compiling_;
  std::uint64_t last_id_ = 0;
};

}  // namespace bulkhead::scheduling
