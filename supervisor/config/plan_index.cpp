#include "supervisor/config/plan_index.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <queue>
#include <tuple>

#include "supervisor/config/clash_finder.hpp"

namespace bulkhead::config {
namespace {

class PlanIndexer {
 public:
  PlanIndexer(Document& document, JobCatalog& catalog, Expander& expander)
      : document_(document), entries_(document.entries), catalog_(catalog), expander_(expander) {}

  PlanIndex run() && {
    for (std::uint32_t entry = 0; entry < entries_.size(); ++entry) select(entry);
    name_jobs();
    place_entries();
    if (index_.size == 0) fail(document_.jobs_location, "the config selects no job");
    if (saves_.has_repeated_hashes()) find_save_clash();
    std::ranges::sort(index_.uses, {},
                      [](const OutputUse& use) { return std::tuple(use.producer, use.consumer, use.slot); });
    catalog_.free_unused_names();
    return std::move(index_);
  }

 private:
  void select(std::uint32_t index) {
    JobEntry& entry = entries_[index];
    if (!entry.filtered()) return;
    entry.selected = expander_.select(index);
    // Without a sweep, `where` switches one job on or off, so selecting nothing is not a mistake.
    if (entry.selected.empty() && !entry.sweep.axes.empty()) {
      fail(entry.keys[Key::where]->where, "'where' selects no job from this sweep");
    }
  }

  template <class Visit>
  void for_each_job(const Visit& visit) {
    for (std::uint32_t entry = 0; entry < entries_.size(); ++entry) for_each_instance(entry, visit);
  }

  template <class Visit>
  void for_each_instance(std::uint32_t entry, const Visit& visit) {
    for (Instance instance{entry}; instance.number < entries_[entry].count(); ++instance.number) {
      expander_.seek(instance);
      visit(instance);
    }
  }

  void name_jobs() {
    ClashFinder ids(ClashFinder::Kind::names);
    for_each_job([&](Instance instance) {
      ids.add(expander_.id());
      catalog_.add_name(instance, expander_.name(), expander_.name_axes());
    });
    catalog_.sort_names();
    if (!ids.has_repeated_hashes()) return;
    for_each_job([&](Instance instance) {
      const auto first = ids.find_clash(expander_.id(), instance.entry);
      if (!first) return;
      const Keys& keys = entries_[instance.entry].keys;
      const std::string cause = "two jobs have the id " + quote(first->name);
      if (first->owner == instance.entry) fail(keys[Key::sweep]->where, cause + ": the sweep has a duplicate value");
      fail(keys.where, fmt::format("{}: this job is a duplicate of the job on line {}, so give each its own 'name'",
                                   cause, entries_[first->owner].keys.where.line));
    });
  }

  /// Takes the earliest entry that is not known to wait for another, so the config's order holds wherever it can.
  void place_entries() {
    std::priority_queue<std::uint32_t, std::vector<std::uint32_t>, std::greater<>> ready;
    for (std::uint32_t entry = 0; entry < entries_.size(); ++entry) ready.push(entry);
    std::vector<std::vector<std::uint32_t>> waiters(entries_.size());
    std::vector<EntryNotPlaced> waits_for(entries_.size());
    while (!ready.empty()) {
      const std::uint32_t entry = ready.top();
      ready.pop();
      if (const std::optional<EntryNotPlaced> needed = try_to_place(entry)) {
        waits_for[entry] = *needed;
        waiters[needed->entry].push_back(entry);
      } else {
        for (const std::uint32_t waiter : waiters[entry]) ready.push(waiter);
      }
    }
    const auto stuck = std::ranges::find(entries_, false, &JobEntry::placed);
    if (stuck != entries_.end()) fail_cycle(static_cast<std::uint32_t>(stuck - entries_.begin()), waits_for);
  }

  std::optional<EntryNotPlaced> try_to_place(std::uint32_t index) {
    JobEntry& entry = entries_[index];
    entry.first = document_.first_job + index_.size;
    const std::size_t uses_before = index_.uses.size();
    try {
      for_each_instance(index, [&](Instance instance) { record(instance, *expander_.work()); });
    } catch (const EntryNotPlaced& needed) {
      index_.uses.resize(uses_before);
      return needed;
    }
    entry.placed = true;
    index_.size += entry.count();
    if (entry.count() != 0) index_.order.push_back(index);
    return std::nullopt;
  }

  void record(Instance instance, const Work& work) {
    const JobEntry& entry = entries_[instance.entry];
    const auto job_uses = static_cast<std::ptrdiff_t>(index_.uses.size());
    for (const BufferSource& source : work.sources) {
      const auto* produced = std::get_if<JobOutput>(&source);
      if (produced == nullptr) continue;
      const auto same = [&](const OutputUse& use) {
        return use.producer == produced->job && use.slot == produced->slot;
      };
      if (std::any_of(index_.uses.begin() + job_uses, index_.uses.end(), same)) continue;
      index_.uses.push_back({produced->job, entry.first + instance.number, produced->slot});
    }
    if (work.lane && (!index_.highest_pin || *work.lane > index_.highest_pin->lane)) {
      index_.highest_pin = {*work.lane, entry.keys[Key::lane]->where};
    }
    // An entry that had to wait starts again from its first instance.
    if (instance.number < recorded_[instance.entry]) return;
    recorded_[instance.entry] = instance.number + 1;
    for (const Save& save : work.saves) {
      saves_.add(save.path);
      PlanContext* context = document_.inputs.context();
      if (context != nullptr) located(entry.keys[Key::save]->where, [&] { context->claim_save(save.path); });
    }
  }

  [[noreturn]] void fail_cycle(std::uint32_t entry, const std::vector<EntryNotPlaced>& waits_for) {
    for (std::vector<bool> seen(entries_.size()); !seen[entry]; entry = waits_for[entry].entry) seen[entry] = true;
    const auto name_of = [&](std::uint32_t index) {
      expander_.seek({index, 0});
      return expander_.name();
    };
    std::string chain = name_of(entry);
    std::uint32_t link = entry;
    do {
      link = waits_for[link].entry;
      chain += " -> " + name_of(link);
    } while (link != entry);
    fail(waits_for[entry].where, "jobs form a cycle, in which each depends on the next: " + quote(chain));
  }

  void find_save_clash() {
    for_each_job([&](Instance instance) {
      for (const Save& save : expander_.work()->saves) {
        const auto first = saves_.find_clash(save.path, instance.entry);
        if (!first) continue;
        const std::uint32_t line = entries_[first->owner].keys.where.line;
        const std::string how =
            first->name == save.path ? "the same path" : quote(first->name) + ", and a file cannot also be a folder";
        const bool swept = first->owner == instance.entry && !entries_[instance.entry].sweep.axes.empty();
        fail(entries_[instance.entry].keys[Key::save]->where,
             fmt::format("job {} saves to {}, but a job on line {} saves to {}{}", quote(expander_.id()),
                         quote(save.path), line, how, swept ? "; put the swept variables in the path, as $NAME" : ""));
      }
    });
  }

  Document& document_;
  std::vector<JobEntry>& entries_;
  JobCatalog& catalog_;
  Expander& expander_;
  PlanIndex index_;
  ClashFinder saves_{ClashFinder::Kind::paths};
  std::vector<std::uint32_t> recorded_ = std::vector<std::uint32_t>(entries_.size());  ///< Instances, by entry.
};

}  // namespace

PlanIndex index_plan(Document& document, JobCatalog& catalog, Expander& expander) {
  return PlanIndexer(document, catalog, expander).run();
}

}  // namespace bulkhead::config
