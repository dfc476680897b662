// The jobs of one request line. It lives until the last is answered, and for as long as one of its outputs is kept.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "supervisor/config/plan.hpp"
#include "supervisor/scheduling/ports.hpp"
#include "supervisor/serving/request_context.hpp"

namespace bulkhead::serving {

class Request {
 public:
  /// Checks every job. Throws InputError.
  Request(std::shared_ptr<const RequestLine> line, Owner owner, const NamedBuffers& names, ServerState& server);

  /// Call once the request can no longer be rejected.
  void commit() { context_.commit(); }

  [[nodiscard]] const RequestLine& line() const { return *line_; }
  [[nodiscard]] Owner owner() const { return owner_; }
  [[nodiscard]] JobIndex first() const { return context_.first_job(); }
  [[nodiscard]] JobIndex size() const { return plan_.size(); }
  /// The outputs that `keep` names, by their new names.
  [[nodiscard]] const std::map<std::string, config::Buffer>& kept() const { return kept_; }

  [[nodiscard]] bool all_taken() const { return taken_ == size(); }
  scheduling::Admission take_next();
  scheduling::Admission again(JobIndex index) { return admission_of(index, false); }
  /// Cancels the jobs that the scheduler has not taken yet, and returns how many there were.
  JobIndex cancel();
  /// Counts one more job as answered.
  void count_answer();
  [[nodiscard]] JobIndex unanswered() const { return unanswered_; }

  void set_outcome(JobIndex index, scheduling::JobOutcome outcome, std::optional<std::uint64_t> hash);
  [[nodiscard]] scheduling::JobOutcome outcome(JobIndex index) const { return outcomes_[index - first()]; }
  [[nodiscard]] std::optional<std::uint64_t> hash(JobIndex index) const;
  [[nodiscard]] bool awaited(JobOutput output) const;
  std::string id(JobIndex index) { return plan_.identity(index).id; }

 private:
  /// The job output that a key of `return` or `keep` names.
  config::Output output_for(const config::Pair& pair);
  void read_returns(const config::Node& returns);
  void read_keeps(const config::Node& keeps);
  scheduling::Admission admission_of(JobIndex index, bool report);

  std::shared_ptr<const RequestLine> line_;
  Owner owner_;
  RequestContext context_;
  config::Plan plan_;
  std::shared_ptr<const Work> delivering_;  ///< The work of the line's only job, with the deliveries of `return` added.
  std::map<std::string, config::Buffer> kept_;

  JobIndex taken_ = 0;
  JobIndex unanswered_;
  std::vector<scheduling::JobOutcome> outcomes_;
  std::map<JobIndex, std::uint64_t> hashes_;
};

}  // namespace bulkhead::serving
