#include "supervisor/xids/xid.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <random>

#include "supervisor/commands/xid.hpp"
#include "supervisor/xids/log_scanner.hpp"
#include "tests/xids/scratch.hpp"

namespace bulkhead::xids {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr const char* kPageFault =
    "NVRM: Xid (PCI:0000:3B:00): 31, pid=8120, name=trainer, channel 0x00000008, intr 00000000. MMU Fault: ENGINE "
    "GRAPHICS GPC3 GPCCLIENT_T1_2 faulted @ 0x7f12_00403000. Fault is of type FAULT_RO_VIOLATION "
    "ACCESS_TYPE_VIRT_WRITE";

TEST(Xid, NumbersHaveTheirClasses) {
  for (const int xid : {13, 31, 43}) EXPECT_EQ(class_of(xid), XidClass::application) << xid;
  for (const int xid : {8, 32, 68, 69, 94}) EXPECT_EQ(class_of(xid), XidClass::contained) << xid;
  for (const int xid : {46, 48, 62, 64, 74, 79, 95, 109, 110, 119, 120, 140, 143}) {
    EXPECT_EQ(class_of(xid), XidClass::hardware) << xid;
  }
  for (const int xid : {38, 45, 63, 92, 121, 137, 154, 0, 999}) EXPECT_EQ(class_of(xid), XidClass::info) << xid;
}

TEST(Xid, OnlyAChangedRecoveryActionOrAnUnknownNumberCallsForAProbe) {
  for (const int xid : {154, 0, 170, 999}) EXPECT_TRUE(calls_for_probe(xid)) << xid;
  for (const int xid : {31, 45, 63, 79, 94}) EXPECT_FALSE(calls_for_probe(xid)) << xid;
}

TEST(Pci, EveryToolsFormComparesEqual) {
  for (const char* form : {"PCI:0000:1a:00", "0000:1A:00.0", "00000000:1A:00.0", "1a:00.0", "001a:00"}) {
    EXPECT_EQ(normal_pci(form), "0000:1a:00") << form;
  }
  EXPECT_EQ(normal_pci("00010001:00:00.0"), "10001:00:00");
  for (const char* bad : {"", "cpu", "0000:", "0000:1a:", "0000:100:00", "0:1:2:3", "0000:1a:00.", "0000:1a:00 x"}) {
    EXPECT_EQ(normal_pci(bad), "") << bad;
  }
}

TEST(XidLine, APageFaultGivesItsProcessAndAccess) {
  const XidReport fault = parse_xid_line(kPageFault).value();
  EXPECT_EQ(fault.xid, 31);
  EXPECT_EQ(fault.pci, "0000:3b:00");
  EXPECT_EQ(fault.pid, 8120);
  EXPECT_EQ(fault.process, "trainer");
  EXPECT_EQ(fault.address, 0x7f1200403000U);
  EXPECT_TRUE(fault.write);
  EXPECT_TRUE(fault.read_only_violation);
}

TEST(XidLine, WhatADriverLeavesOutStaysAbsent) {
  for (const char* line : {"NVRM: Xid (0000:02:00): 13, 0003 00000000", "NVRM: Xid (0002:00): 13, Channel 00000001",
                           "NVRM: Xid (PCI:0000:02:00 GPU-I:01 GPU-CI:00): 13, pid='<unknown>', name=<unknown>, ESR",
                           "NVRM: Xid (PCI:0000:02:00): 13, pid=0, Ch 0", "NVRM: Xid (PCI:0000:02:00): 13\r\n"}) {
    SCOPED_TRACE(line);
    const XidReport report = parse_xid_line(line).value();
    EXPECT_EQ(report.xid, 13);
    EXPECT_EQ(report.pci, "0000:02:00");
    EXPECT_FALSE(report.pid || report.address || !report.process.empty());
  }
}

TEST(XidLine, OtherLinesAreNoXids) {
  for (const char* line :
       {"", "NVRM: GPU at PCI:0000:02:00: GPU-1", "nvidia-nvswitch0: SXid (PCI:0000:05:00.0): 12028, x",
        "NVRM: Xid (PCI:0000:02:00): ", "NVRM: Xid (PCI:0000:02:00): -3, x", "NVRM: Xid (here): 31, x",
        "NVRM: Xid (PCI:0000:02:00): 99999999999, x", "NVRM: Xid (PCI:0000:02:00): 31x"}) {
    EXPECT_FALSE(parse_xid_line(line)) << line;
  }
}

TEST(XidLine, RandomFaultsInEveryLogsFormAreReadBackFromAnyPieces) {
  constexpr std::array kPrefixes{"",
                                 "[ 8301.004211] ",
                                 "[Tue Mar  4 10:00:01 2025] ",
                                 "4,1207,8301004211,-;",
                                 "Mar  4 10:00:01 gpu7 kernel: ",
                                 "2025-03-04T10:00:01+00:00 gpu7 kernel: [83.1] "};
  constexpr std::array kAccesses{"READ", "VIRT_READ", "WRITE", "VIRT_WRITE", "VIRT_ATOMIC"};
  for (unsigned seed = 0; seed < 500; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random(seed);
    const std::uint64_t address = random() >> random() % 64;
    const int pid = static_cast<int>(1 + random() % 4000000);
    const std::string pci = fmt::format("{:04x}:{:02x}:00", random() % 3, random() % 256);
    const std::size_t access = random() % kAccesses.size();
    const std::string text = fmt::format(
        "eth0: up\n{}NVRM: Xid (PCI:{}): 31, pid={}, Ch 9. faulted @ 0x{:x}_{:08x}. ACCESS_TYPE_{}\n",
        kPrefixes[seed % kPrefixes.size()], pci, pid, address >> 32, address & 0xffffffff, kAccesses[access]);

    std::vector<XidReport> found;
    LogScanner scanner([&](XidReport report) { found.push_back(std::move(report)); });
    for (std::size_t at = 0, size = 0; at < text.size(); at += size) {
      size = 1 + random() % 40;
      scanner.feed(text.substr(at, size));
    }
    ASSERT_EQ(found.size(), 1U);
    EXPECT_EQ(std::tuple(found[0].pci, found[0].pid, found[0].address, found[0].write),
              std::tuple(pci, pid, address, access >= 2));
  }
}

TEST(XidLine, DamagedLinesGiveASoundSightingOrNone) {
  int read = 0;
  for (unsigned seed = 0; seed < 5000; ++seed) {
    std::mt19937 random(seed);
    std::string line = kPageFault;
    for (int edit = 0; edit < 3; ++edit)
      line.replace(random() % line.size(), random() % 4, 1, static_cast<char>(random()));
    const auto report = parse_xid_line(line.substr(0, random() % (2 * line.size())));
    if (!report) continue;
    ++read;
    EXPECT_TRUE(report->xid >= 0 && report->pid.value_or(1) > 0) << "seed " << seed;
    EXPECT_EQ(normal_pci(report->pci), report->pci) << "seed " << seed;
  }
  EXPECT_GT(read, 0);
}

class XidCommand : public WithLog {
 protected:
  int run(const commands::XidOptions& options) {
    testing::internal::CaptureStdout();
    testing::internal::CaptureStderr();
    const int status = commands::xid_command(options);
    output = testing::internal::GetCapturedStdout();
    errors = testing::internal::GetCapturedStderr();
    return status;
  }

  std::string output;
  std::string errors;
};

TEST_F(XidCommand, GivesALineOfJsonForEachXidEvenWithoutALastNewline) {
  append(fmt::format("{}\n{}\nNVRM: Xid (PCI:0000:3b:00): 79, gone", std::string(100000, 'x'), kPageFault));
  EXPECT_EQ(run({log, true}), 0);
  EXPECT_THAT(output, testing::StartsWith(R"({"xid":31,"pci":"0000:3b:00","pid":8120,"class":"application")"));
  EXPECT_THAT(output, HasSubstr("}\n{\"xid\":79,\"pci\":\"0000:3b:00\",\"pid\":null,\"class\":\"hardware\""));
}

TEST_F(XidCommand, ExplainsStandardInputWithoutSteeringTheTerminal) {
  append("NVRM: Xid (PCI:0000:3b:00): 79, pid=5, name=\x1b[2J, gone\n");
  for (const char* file : {"", "-"}) {
    ASSERT_NE(std::freopen(log.c_str(), "r", stdin), nullptr);
    EXPECT_EQ(run({file}), 0);
    EXPECT_THAT(output, HasSubstr("Xid 79 (hardware) on 0000:3b:00, pid 5"));
    EXPECT_THAT(output, HasSubstr("restart the machine"));
    EXPECT_THAT(output, Not(HasSubstr("\x1b")));
  }
}

TEST_F(XidCommand, SaysSoWhenALogIsClean) {
  append("eth0: up\n");
  EXPECT_EQ(run({log}), 0);
  EXPECT_THAT(output, HasSubstr("No Xids"));
  EXPECT_EQ(run({log, true}), 0);
  EXPECT_EQ(output, "");
}

TEST_F(XidCommand, NamesWhyALogCannotBeRead) {
  EXPECT_EQ(run({log}), 2);
  EXPECT_THAT(errors, HasSubstr("kern.log: No such file"));
  EXPECT_EQ(run({folder}), 2);
  EXPECT_THAT(errors, HasSubstr("Is a directory"));
  append("\x1f\x8b\x08");
  EXPECT_EQ(run({log}), 2);
  EXPECT_THAT(errors, HasSubstr("zcat"));
}

}  // namespace
}  // namespace bulkhead::xids
