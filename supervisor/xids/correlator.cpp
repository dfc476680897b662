#include "supervisor/xids/correlator.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <utility>

#include "supervisor/xids/matcher.hpp"

namespace bulkhead::xids {
namespace {

/// How long a dead worker's pid still counts as ours.
constexpr std::chrono::seconds kAfterlife{2};
/// An alert is an echo if the other source told it so lately, or its own source a moment ago.
constexpr std::chrono::seconds kEchoAcrossSources{1};
constexpr std::chrono::milliseconds kEchoInOneSource{20};
constexpr std::size_t kMostRemembered = 256;

/// The driver names a process after the thread that was in it, which may be one of CUDA's own.
bool may_be_a_worker(std::string_view process) {
  return process.empty() || process.starts_with("bulkhead") || process.starts_with("cuda");
}

/// An alert that was passed on, kept to recognise its echoes.
struct Told {
  int xid = 0;
  std::string pci;
  std::optional<int> pid;
  std::map<XidSource, Time> heard;
};

bool echoes(const XidReport& sighting, const Told& told, Time now) {
  if (sighting.xid != told.xid || sighting.pci != told.pci) return false;
  if (sighting.pid && told.pid && sighting.pid != told.pid) return false;
  if (const auto own = told.heard.find(sighting.source); own != told.heard.end())
    return now - own->second <= kEchoInOneSource;
  return now - told.heard.begin()->second <= kEchoAcrossSources;
}

}  // namespace

class Correlator::State {
 public:
  explicit State(Options options) : options_(std::move(options)), matcher_(options_.lanes > 1) {
    for (std::string& pci : options_.pci) pci = normal_pci(pci);
  }

  void worker_started(int pid) { ours_until_[pid] = Time::max(); }

  void worker_ended(int pid, Time now) {
    std::erase_if(ours_until_, [&](const auto& worker) { return worker.second < now; });
    ours_until_[pid] = now + kAfterlife;
  }

  void sighted(XidReport sighting, Time now) {
    if (class_of(sighting.xid) != XidClass::application) return alert(std::move(sighting), now);
    const XidOwner owner = owner_of(sighting, now);
    matcher_.sighted(std::move(sighting), owner, now);
  }

  std::vector<Conclusion> take(Time now) {
    matcher_.conclude(now, ready_);
    return std::exchange(ready_, {});
  }

  Matcher& matcher() { return matcher_; }

 private:
  [[nodiscard]] bool is_ours(std::optional<int> pid, Time now) const {
    const auto worker = pid ? ours_until_.find(*pid) : ours_until_.end();
    return worker != ours_until_.end() && now <= worker->second;
  }

  [[nodiscard]] std::vector<std::size_t> devices_at(const std::string& pci) const {
    std::vector<std::size_t> devices;
    for (std::size_t index = 0; index < options_.pci.size(); ++index) {
      if (options_.pci[index] == pci) devices.push_back(index);
    }
    return devices;
  }

  [[nodiscard]] XidOwner owner_of(const XidReport& sighting, Time now) const {
    if (devices_at(sighting.pci).empty()) return XidOwner::other_gpu;
    if (!sighting.pid) return XidOwner::unknown;
    if (is_ours(sighting.pid, now)) return XidOwner::worker;
    return options_.host_pids || !may_be_a_worker(sighting.process) ? XidOwner::foreign_process : XidOwner::unknown;
  }

  void alert(XidReport sighting, Time now) {
    const std::optional<int> worker = owner_of(sighting, now) == XidOwner::worker ? sighting.pid : std::nullopt;
    auto told = std::ranges::find_if(told_, [&](const Told& earlier) { return echoes(sighting, earlier, now); });
    const bool repeat = told != told_.end();
    if (!repeat) told = told_.insert(told_.end(), {sighting.xid, sighting.pci});
    const bool names_worker_first = worker && !told->pid;
    told->heard.try_emplace(sighting.source, now);
    if (sighting.pid) told->pid = sighting.pid;
    if (told_.size() > kMostRemembered) told_.pop_front();
    if (repeat && !names_worker_first) return;
    std::vector<std::size_t> devices = devices_at(sighting.pci);
    ready_.emplace_back(Alert{std::move(sighting), std::move(devices), worker, repeat});
  }

  Options options_;
  Matcher matcher_;
  std::map<int, Time> ours_until_;
  std::deque<Told> told_;
  std::vector<Conclusion> ready_;
};

Correlator::Correlator(Options options) : state_(std::make_unique<State>(std::move(options))) {}
Correlator::~Correlator() = default;

void Correlator::worker_started(int pid) { state_->worker_started(pid); }
void Correlator::worker_ended(int pid, Time now) { state_->worker_ended(pid, now); }
void Correlator::sighted(XidReport sighting, Time now) { state_->sighted(std::move(sighting), now); }

void Correlator::faulted(Fault fault, Time now) {
  fault.pci = normal_pci(fault.pci);
  state_->matcher().faulted(std::move(fault), now);
}

std::vector<Conclusion> Correlator::take(Time now) { return state_->take(now); }
std::optional<Time> Correlator::deadline() const { return state_->matcher().deadline(); }
std::vector<Conclusion> Correlator::take_all() { return state_->take(Time::max()); }

}  // namespace bulkhead::xids
