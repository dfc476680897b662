#include "supervisor/commands/explain/sanitizer_log.hpp"

#include <gtest/gtest.h>

namespace bulkhead::explain {
namespace {

TEST(SanitizerLog, GivesTheFirstErrorsLineThreadAndAddress) {
  const auto error = first_error(
      "========= COMPUTE-SANITIZER\n"
      "========= Invalid __global__ write of size 4 bytes\n"
      "=========     at ns::fill<float>(T1 *, int)+0x90 in my kernels.cu:31\n"
      "=========     by thread (8,0,0) in block (2,1,0)\n"
      "=========     Access to 0x7f0a00200000 is out of bounds\n"
      "=========     and is 1 bytes after the nearest allocation at 0x7f0a00000000 of size 2097152 bytes\n"
      "========= \n"
      "========= Invalid __global__ read of size 4 bytes\n"
      "=========     at other()+0x10 in other.cu:2\n");
  ASSERT_TRUE(error);
  EXPECT_EQ(error->what, "Invalid __global__ write of size 4 bytes");
  EXPECT_EQ(error->function, "ns::fill<float>(T1 *, int)");
  EXPECT_EQ(error->file, "my kernels.cu");
  EXPECT_EQ(error->line, 31);
  EXPECT_EQ(error->thread, "thread (8,0,0) in block (2,1,0)");
  EXPECT_EQ(error->address, 0x7f0a00200000);
}

TEST(SanitizerLog, CodeWithNoLineInformationHasOnlyAFunction) {
  const auto error = first_error("========= Trace/breakpoint trap\n=========     at ns::stop()+0x10\n");
  ASSERT_TRUE(error);
  EXPECT_EQ(error->function, "ns::stop()");
  EXPECT_EQ(error->file, "");
}

TEST(SanitizerLog, ARaceIsPlacedAtItsFirstAccess) {
  const auto error = first_error(
      "========= Error: Race reported between Write access at swap(int *)+0x70 in swap.cu:4\n"
      "=========     and Read access at swap(int *)+0x80 in swap.cu:5 [256 hazards]\n");
  ASSERT_TRUE(error);
  EXPECT_EQ(error->file, "swap.cu");
  EXPECT_EQ(error->line, 4);
  EXPECT_EQ(error->details.size(), 1);
}

TEST(SanitizerLog, ACleanRunHasNoError) {
  EXPECT_FALSE(first_error("========= COMPUTE-SANITIZER\n========= ERROR SUMMARY: 0 errors\n"));
}

}  // namespace
}  // namespace bulkhead::explain
