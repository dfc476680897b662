// Gives each fault its application Xid, where that can be known.
#pragma once

#include <list>
#include <optional>
#include <vector>

#include "supervisor/xids/correlator.hpp"
#include "supervisor/xids/incidents.hpp"

namespace bulkhead::xids {

class Matcher {
 public:
  explicit Matcher(bool several_lanes);

  void sighted(XidReport sighting, XidOwner owner, Time now) { incidents_.add(std::move(sighting), owner, now); }
  void faulted(Fault fault, Time now) { waiting_.push_back({std::move(fault), now}); }

  void conclude(Time now, std::vector<Conclusion>& conclusions);
  [[nodiscard]] std::optional<Time> deadline() const;

 private:
  struct Waiting {
    Fault fault;
    Time time;
  };
  using Candidates = std::vector<Incident*>;

  /// Each returns nothing while the fault should wait.
  std::optional<Attribution> attribute(const Waiting& waiting);
  std::optional<Attribution> attribute_by_pid(const Waiting& waiting, const Candidates& named);
  std::optional<Attribution> attribute_by_time(const Waiting& waiting);

  Candidates named_for(const Fault& fault);
  Candidates unnamed_for(const Waiting& waiting);
  std::size_t count_rivals(const Waiting& waiting, Time until);
  [[nodiscard]] bool out_of_time(const Waiting& waiting) const;
  void rule_out_for_all(const Candidates& candidates);
  Attribution award(Incident& incident, const Fault& fault);
  void conclude_leftovers(std::vector<Conclusion>& conclusions);

  /// How long after a fault its Xid may come. Waited for only where another lane's could be taken for it.
  std::chrono::milliseconds grace_;
  Incidents incidents_;
  std::list<Waiting> waiting_;
  Time now_;
};

}  // namespace bulkhead::xids
