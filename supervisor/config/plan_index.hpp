// Validates every job, and orders the entries so that each comes after the entries that it depends on.
#pragma once

#include <cstdint>
#include <vector>

#include "supervisor/config/expander.hpp"
#include "supervisor/config/plan.hpp"

namespace bulkhead::config {

struct PlanIndex {
  struct Pin {
    std::uint32_t lane = 0;
    Location where;
  };

  std::vector<std::uint32_t> order;  ///< The entries that have jobs, by their first index.
  JobIndex size = 0;
  std::vector<OutputUse> uses;
  std::optional<Pin> highest_pin;  ///< The highest `lane` that a job asks for.
};

/// Sets each entry's `selected`, `first` and `placed`, and fills the catalog. Throws InputError.
PlanIndex index_plan(Document& document, JobCatalog& catalog, Expander& expander);

}  // namespace bulkhead::config
