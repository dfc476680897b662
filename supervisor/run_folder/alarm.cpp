#include "supervisor/run_folder/alarm.hpp"

namespace bulkhead::run_folder {

void Alarm::wake() const {
  if (wake_) wake_();
}

void Alarm::fail(std::string reason) {
  std::call_once(first_failure_, [&] {
    reason_ = std::move(reason);
    failed_ = true;
    wake();
  });
}

}  // namespace bulkhead::run_folder
