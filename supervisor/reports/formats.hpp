// The formats of `bulkhead report`.
#pragma once

#include <memory>

#include "supervisor/reports/buffered_output.hpp"
#include "supervisor/reports/merged_runs.hpp"

namespace bulkhead::reports {

/// Is given each result once, and is then asked to write the report.
class Report {
 public:
  virtual ~Report() = default;

  virtual void add(const RunView& run, const Result& result) = 0;
  /// Called instead of `add` for a result that a later run has replaced.
  virtual void add_replaced(const RunView& /*run*/, const Result& /*result*/) {}
  virtual void write(const MergedRuns& merged, BufferedOutput& output) = 0;
};

std::unique_ptr<Report> make_text_report();
std::unique_ptr<Report> make_html_report();
std::unique_ptr<Report> make_csv_report();
std::unique_ptr<Report> make_junit_report();

}  // namespace bulkhead::reports
