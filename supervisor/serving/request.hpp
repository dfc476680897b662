// The jobs of one line, from its arrival until the last is answered, and for as long as an output of it is kept.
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
  Request(std::shared_ptr<const RequestLine> line, Owner owner, const Names& names, ServerState& server);

  /// Once nothing can refuse it any more.
  void commit() { context_.commit(); }

  [[nodiscard]] const RequestLine& line() const { return *line_; }
  [[nodiscard]] Owner owner() const { return owner_; }
  [[nodiscard]] JobIndex first() const { return context_.first_job(); }
  [[nodiscard]] JobIndex size() const { return plan_.size(); }
  /// What `keep` asks for, by new name.
  [[nodiscard]] const std::map<std::string, config::Buffer>& kept() const { return kept_; }

  [[nodiscard]] bool all_given() const { return given_ == size(); }
  scheduling::Admission give();
  scheduling::Admission again(JobIndex index) { return admission_of(index, false); }
  /// Gives up the jobs that have not been given, and returns how many those were.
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
  /// The output that a member of `return` or `keep` is about.
  config::Output output_for(const config::Pair& pair);
  void read_returns(const config::Node& returns);
  void read_keeps(const config::Node& keeps);
  scheduling::Admission admission_of(JobIndex index, bool report);

  std::shared_ptr<const RequestLine> line_;
  Owner owner_;
  RequestContext context_;
  config::Plan plan_;
  std::shared_ptr<const Work> delivering_;  ///< The one job's work, with `return` added.
  std::map<std::string, config::Buffer> kept_;

  JobIndex given_ = 0;
  JobIndex unanswered_;
  std::vector<scheduling::JobOutcome> outcomes_;
  std::map<JobIndex, std::uint64_t> hashes_;
};

}  // namespace bulkhead::serving
