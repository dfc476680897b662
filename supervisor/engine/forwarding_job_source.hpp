#pragma once

#include "supervisor/scheduling/ports.hpp"

namespace bulkhead::engine {

/// A job source that forwards every call to another. Derive from it to change some of the calls.
class ForwardingJobSource : public scheduling::JobSource {
 public:
  using Admission = scheduling::Admission;

  explicit ForwardingJobSource(JobSource& inner) : inner_(inner) {}

  std::optional<Admission> next() override { return inner_.next(); }
  std::optional<Admission> next_consumer() override { return inner_.next_consumer(); }
  Admission again(JobIndex index) override { return inner_.again(index); }
  [[nodiscard]] bool exhausted() const override { return inner_.exhausted(); }
  void set_outcome(JobIndex index, scheduling::JobOutcome outcome, std::optional<std::uint64_t> hash) override {
    inner_.set_outcome(index, outcome, hash);
  }
  [[nodiscard]] scheduling::JobOutcome outcome(JobIndex index) const override { return inner_.outcome(index); }
  [[nodiscard]] std::optional<std::uint64_t> hash(JobIndex index) const override { return inner_.hash(index); }
  [[nodiscard]] bool awaited(JobOutput output) const override { return inner_.awaited(output); }
  std::string id(JobIndex index) override { return inner_.id(index); }

 private:
  JobSource& inner_;
};

}  // namespace bulkhead::engine
