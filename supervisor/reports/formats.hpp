// The forms of a report.
#pragma once

#include <memory>

#include "supervisor/reports/batch.hpp"
#include "supervisor/reports/output.hpp"

namespace bulkhead::reports {

/// Sees each result once, and then writes.
class Report {
 public:
  virtual ~Report() = default;

  virtual void add(const Run& run, const Result& result) = 0;
  /// A result that a later run's takes the place of.
  virtual void add_replaced(const Run& /*run*/, const Result& /*result*/) {}
  virtual void write(const Batch& batch, Output& output) = 0;
};

std::unique_ptr<Report> make_text_report();
std::unique_ptr<Report> make_html_report();
std::unique_ptr<Report> make_csv_report();
std::unique_ptr<Report> make_junit_report();

}  // namespace bulkhead::reports
