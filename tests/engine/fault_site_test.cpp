#include "supervisor/engine/fault_location.hpp"

#include <gtest/gtest.h>

#include <array>

namespace bulkhead::engine {
namespace {

// Two buffers of 1 KiB, each at the end of a page.
constexpr std::uint64_t kInputPage = 0x7000'0000'0000;
constexpr std::uint64_t kOutputPage = 0x7100'0000'0000;
constexpr std::array kAddresses{kInputPage + 3072, kOutputPage + 3072};

/// "BUFFER: TEXT".
std::string described(std::uint64_t address, std::string_view access = "write", std::size_t known_addresses = 2) {
  const ipc::Recipe recipe{{{"a", ipc::Role::in, ipc::Type::f32, 256}, {"c", ipc::Role::out, ipc::Type::f32, 256}}};
  const FaultLocation location = locate(address, access, recipe, std::span(kAddresses).first(known_addresses));
  return location.buffer + ": " + location.text;
}

TEST(FaultSite, ASmallAddressIsANullPointerWithAnIndex) {
  EXPECT_EQ(described(0), ": write through a null pointer");
  EXPECT_EQ(described(400'000, "read"), ": read through a null pointer");
}

TEST(FaultSite, AnOverrunNamesTheNearestBufferAndHowFar) {
  EXPECT_EQ(described(kOutputPage + 4096), "c: write just past the end of c");
  EXPECT_EQ(described(kOutputPage + 4096 + (40 << 10)), "c: write about 40 KiB past the end of c");
  EXPECT_EQ(described(kAddresses[0] - (2 << 20), "read"), "a: read about 2 MiB before the start of a");
}

TEST(FaultSite, AFaultOnAnInputsPageIsAWriteToTheSealedInput) {
  EXPECT_EQ(described(kInputPage, "access"),
            "a: write to a, which is a sealed input; use inout for a copy of the job's own");
}

TEST(FaultSite, AnOutputsPageIsDividedAtTheBuffersStart) {
  EXPECT_EQ(described(kAddresses[1] - 4), "c: write just before the start of c");
  EXPECT_EQ(described(kAddresses[1]), "c: write inside c");
}

TEST(FaultSite, AnAddressBeyondEveryFenceNamesNoBuffer) {
  EXPECT_EQ(described(0x7080'0000'0000), ": write at 0x708000000000, near none of the job's buffers");
}

TEST(FaultSite, ABufferWhoseAddressIsUnknownIsNotNamed) {
  EXPECT_EQ(described(kOutputPage, "write", 1), ": write at 0x710000000000, near none of the job's buffers");
}

}  // namespace
}  // namespace bulkhead::engine
