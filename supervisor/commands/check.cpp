#include "supervisor/commands/check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>

#include "support/text.hpp"

namespace bulkhead::commands {

int check(const CheckOptions& options) {
  using engine::JobRole;
  config::Plan plan(options.config, options.assignments);
  const std::vector<JobRole> roles = run::select(plan, options.selection);
  if (!options.list) {
    fmt::print("{} is valid: {}\n", support::printable(options.config.string()),
               support::counted(std::ranges::count(roles, JobRole::reported), "job"));
    return 0;
  }
  for (JobIndex index = 0; index < plan.size(); ++index) {
    if (roles[index] != JobRole::none) std::puts(support::printable(plan.identity(index).id).c_str());
  }
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) os::throw_errno("cannot write the list");
  return 0;
}

}  // namespace bulkhead::commands
