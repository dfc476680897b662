// Decides whose Xid each one is. Pure: reports and the time go in, conclusions come out.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "supervisor/xids/xid.hpp"

namespace bulkhead::xids {

using Time = std::chrono::steady_clock::time_point;

/// A sticky error in one of our workers.
struct Fault {
  std::uint64_t token = 0;  ///< Comes back in its Attribution.
  int pid = 0;
  std::string pci;  ///< In any form.
  std::uint32_t lane = 0;
  XidSources awaited;  ///< Those that work now. With none, the fault waits for nothing.
};

/// Exactly one for each fault, at most `Correlator::kLongestWait` after it.
struct Attribution {
  std::uint64_t token = 0;
  std::optional<XidReport> sighting;  ///< Every source's report in one. Absent if none came, or it would be a guess.
};

/// An application Xid that belongs to no fault, to be logged.
struct UnmatchedXid {
  enum class Reason : std::uint8_t { foreign_process, other_gpu, unmatched };
  XidReport sighting;
  Reason reason = Reason::unmatched;
};

/// An Xid of any other class, without delay.
struct Alert {
  XidReport sighting;
  std::vector<std::size_t> devices;  ///< Indices into `Options::pci`: none for another GPU, several under MIG.
  std::optional<int> worker;         ///< The pid that it names, if that is ours.
  bool repeat = false;               ///< Told already, but without its `worker`: act on it, and do not count it.
};

using Conclusion = std::variant<Attribution, UnmatchedXid, Alert>;

/// Call `take` after each `sighted` and `faulted`, and at `deadline`. Times must not go back.
class Correlator {
 public:
  static constexpr std::chrono::milliseconds kLongestWait{50};

  struct Options {
    std::vector<std::string> pci;  ///< Of our devices, in any form.
    std::uint32_t lanes = 1;       ///< Per device.
    bool host_pids = true;         ///< See `in_host_pid_namespace`.
  };

  explicit Correlator(Options options);
  ~Correlator();

  void worker_started(int pid);
  /// Its pid stays ours for a while, as its Xid may still come.
  void worker_ended(int pid, Time now);

  void sighted(XidReport sighting, Time now);
  void faulted(Fault fault, Time now);

  std::vector<Conclusion> take(Time now);
  /// When `take` may next have something, if nothing else happens. Absent while nothing is held.
  [[nodiscard]] std::optional<Time> deadline() const;
  /// Concludes everything from what is known so far, for the end of a run.
  std::vector<Conclusion> take_all();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace bulkhead::xids
