#include "supervisor/console/print.hpp"

#include <fcntl.h>
#include <gmock/gmock.h>

#include "support/os/descriptor.hpp"

namespace bulkhead::console {
namespace {

TEST(Printing, AnErrorCannotSteerTheTerminal) {
  const os::Descriptor file = os::make_memory_file("errors");
  print_error("a\n\x1b[2J", file.get());
  print_error_lines("a\n\x1b[2J", file.get());
  EXPECT_EQ(os::read_whole(file.get()), "bulkhead: a\\n\\x1b[2J\na\n\\x1b[2J\n");
}

TEST(Printing, OutputThatCannotBeWrittenIsAnErrorThatNamesTheCause) {
  const os::Descriptor full = os::checked(::open("/dev/full", O_WRONLY | O_CLOEXEC), "/dev/full");
  EXPECT_THAT([&] { print("a", full.get()); },
              testing::ThrowsMessage<OutputError>(testing::StrEq("cannot write the output: No space left on device")));
}

}  // namespace
}  // namespace bulkhead::console
