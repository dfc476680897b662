#include "supervisor/processes/reactor.hpp"

#include <gmock/gmock.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "ipc/exchange.hpp"
#include "support/os/descriptor.hpp"
#include "tests/stand_ins/waiting.hpp"

namespace bulkhead::processes {
namespace {

class Reacting : public testing::Test {
 protected:
  Child shell(const std::string& script, int output = os::kDevNull) {
    return reactor.spawn({{"/bin/sh", "-c", script}, {os::kDevNull, output, os::kInherit}});
  }
  int wait_for_end(const Child& child) {
    stand_ins::wait_until(reactor, [&] { return child.status().has_value(); });
    return *child.status();
  }
  /// Whether something ended the wait before its deadline.
  bool wakes() {
    const auto deadline = os::Clock::now() + stand_ins::kLongestWait;
    reactor.wait(deadline);
    return os::Clock::now() < deadline;
  }

  Reactor reactor;
};

TEST_F(Reacting, EachChildGetsItsOwnExitStatus) {
  std::vector<Child> children;
  children.reserve(8);
  for (int i = 0; i < 8; ++i) children.push_back(shell("exit " + std::to_string(i)));
  for (int i = 0; i < 8; ++i) EXPECT_EQ(wait_for_end(children[i]), W_EXITCODE(i, 0));
}

TEST_F(Reacting, AProgramThatCannotStartIsAnErrorThatNamesIt) {
  EXPECT_THAT([&] { reactor.spawn({{"/no/such/program"}}); },
              testing::ThrowsMessage<std::system_error>(testing::HasSubstr("/no/such/program")));
}

TEST_F(Reacting, AChildLeadsItsOwnProcessGroup) {
  const Child child = shell("exec sleep 1000");
  EXPECT_EQ(::getpgid(child.pid()), child.pid());
}

TEST_F(Reacting, AStoppedChildIsNoticedAndHasNotEnded) {
  const Child child = shell("exec sleep 1000");
  EXPECT_FALSE(child.stopped());
  child.signal_group(SIGSTOP);
  stand_ins::wait_until(reactor, [&] { return reactor.take_child_changed() && child.stopped(); });
  EXPECT_FALSE(reactor.take_child_changed());
  EXPECT_TRUE(child.stopped()) << "asking once must not clear the state";
  EXPECT_EQ(child.status(), std::nullopt);

  child.signal_group(SIGKILL);
  EXPECT_EQ(wait_for_end(child), SIGKILL);
  EXPECT_FALSE(child.stopped());
}

TEST_F(Reacting, DestroyingAChildKillsItsChildrenAndLeavesNoZombie) {
  auto [ours, theirs] = os::make_socket_pair();
  std::optional<Child> child = shell("sleep 1000 & echo; wait", theirs.get());
  theirs = os::Descriptor();
  char byte = 0;
  ASSERT_EQ(::read(ours.get(), &byte, 1), 1);

  const int pid = child->pid();
  child.reset();
  pollfd closed{ours.get(), POLLRDHUP, 0};
  EXPECT_EQ(TEMP_FAILURE_RETRY(::poll(&closed, 1, 120'000)), 1) << "the grandchild still has the socket";
  stand_ins::wait_until(reactor, [&] { return ::kill(pid, 0) != 0; });
}

TEST_F(Reacting, AnotherThreadCanEndTheWaitWithTheBell) {
  for (int i = 0; i < 2; ++i) {
    const std::jthread ringer(ipc::ring_bell, reactor.bell());
    EXPECT_TRUE(wakes());
  }
}

TEST_F(Reacting, AWatchedDescriptorEndsEveryWaitUntilItIsRead) {
  const auto [ours, theirs] = os::make_socket_pair();
  reactor.watch(ours.get());
  ASSERT_EQ(::write(theirs.get(), "x", 1), 1);
  EXPECT_TRUE(wakes());
  EXPECT_TRUE(wakes());
}

TEST_F(Reacting, TheFirstInterruptIsKeptAndAllAreCounted) {
  EXPECT_EQ(reactor.interruption(), 0);
  std::raise(SIGTERM);
  stand_ins::wait_until(reactor, [&] { return reactor.interruptions() == 1; });
  std::raise(SIGINT);
  stand_ins::wait_until(reactor, [&] { return reactor.interruptions() == 2; });
  EXPECT_EQ(reactor.interruption(), SIGTERM);
}

TEST(Hangup, InterruptsOnlyIfItWasNotIgnored) {
  for (const auto handler : {SIG_IGN, SIG_DFL}) {
    const auto before = std::signal(SIGHUP, handler);
    {
      Reactor reactor;
      std::raise(SIGHUP);
      std::raise(SIGTERM);
      stand_ins::wait_until(reactor, [&] { return reactor.interruption() != 0; });
      EXPECT_EQ(reactor.interruption(), handler == SIG_IGN ? SIGTERM : SIGHUP);
    }
    std::signal(SIGHUP, before);
  }
}

}  // namespace
}  // namespace bulkhead::processes
