// Finds the Xids in a log that arrives in pieces of any size.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "supervisor/xids/xid.hpp"

namespace bulkhead::xids {

class LogScanner {
 public:
  explicit LogScanner(std::function<void(XidReport)> found) : found_(std::move(found)) {}

  void feed(std::string_view bytes);
  /// Treats an unfinished line as complete.
  void end_line();
  /// Drops an unfinished line, whose end will never come.
  void forget_line() { line_.clear(); }

 private:
  std::function<void(XidReport)> found_;
  std::string line_;
};

}  // namespace bulkhead::xids
