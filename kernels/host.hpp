// The operations of operations.hpp, done on the host for the cpu device.
#pragma once

#include "kernels/operations.hpp"

namespace bulkhead::kernels {

void write_on_host(const Write& write);
void generate_on_host(const Series& series);
void check_on_host(const Check& check, ipc::Finding& finding);

}  // namespace bulkhead::kernels
