#include "support/os/spawn.hpp"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/wait.h>

#include <csignal>
#include <thread>

#include "support/os/files.hpp"

namespace bulkhead::os {
namespace {

/// Runs a shell script under `command`'s settings, and returns what it printed.
std::string output_of(const std::string& script, Command command = {}) {
  const Descriptor output = make_memory_file("output");
  command.words.insert(command.words.begin(), {"/bin/sh", "-c", script, "sh"});
  command.descriptors[1] = output.get();
  const Spawned child = spawn(command);
  EXPECT_FALSE(child.error) << child.error.message();
  EXPECT_EQ(wait_for(child.pid), 0);
  return read_whole(output.get());
}

bool has_children() { return ::waitpid(-1, nullptr, WNOHANG) != -1; }

TEST(Spawn, PassesArgumentsAsTheyAre) {
  EXPECT_EQ(output_of(R"(printf '<%s>' "$@")", {.words = {"a b", "", "$HOME", "\"'\n"}}), "<a b><><$HOME><\"'\n>");
}

TEST(Spawn, LaysTheEnvironmentOverOurOwnAndLeavesOursAlone) {
  ::setenv("SPAWN_KEPT", "kept", 1);
  ::setenv("SPAWN_CHANGED", "ours", 1);
  const Command command{.environment = {{"SPAWN_CHANGED", "a=b"}, {"SPAWN_NEW", "new"}}};
  EXPECT_EQ(output_of(R"(tr '\0' '\n' < /proc/$$/environ | grep ^SPAWN_ | sort)", command),
            "SPAWN_CHANGED=a=b\nSPAWN_KEPT=kept\nSPAWN_NEW=new\n");
  EXPECT_EQ(environment("SPAWN_CHANGED"), "ours");
  EXPECT_EQ(environment("SPAWN_NEW"), "");
}

TEST(Spawn, StartsInTheFolderAndLeavesOursAlone) {
  const TemporaryFolder folder("test");
  const std::filesystem::path ours = std::filesystem::current_path();
  EXPECT_EQ(output_of("pwd -P", {.folder = folder.path()}), std::filesystem::canonical(folder.path()).native() + "\n");
  EXPECT_EQ(std::filesystem::current_path(), ours);
}

TEST(Spawn, AppliesLimits) {
  const int niceness = std::min(std::stoi(output_of("nice")) + 3, 19);
  const Limits limits{.address_space_bytes = 1ULL << 46, .core_files = false, .niceness = 3};
  EXPECT_EQ(output_of("ulimit -v; ulimit -Hc; nice", {.limits = limits}),
            std::to_string(1ULL << 36) + "\n0\n" + std::to_string(niceness) + "\n");
}

TEST(Spawn, GivesOnlyTheNamedDescriptorsWhateverTheirNumbers) {
  const Descriptor first = make_memory_file("first", "1");
  const Descriptor second = make_memory_file("second", "2");
  const Descriptor stray(::fcntl(first.get(), F_DUPFD, 9));
  const Command command{.descriptors = {kDevNull, kDevNull, kInherit, second.get(), first.get()}};
  const std::string stray_path = "/proc/$$/fd/" + std::to_string(stray.get());
  EXPECT_EQ(output_of("cat; cat <&3; cat <&4; test ! -e " + stray_path, command), "21");
}

TEST(Spawn, AProcessGroupOfItsOwnIsAChoice) {
  const std::string script = "test $(cut -d' ' -f5 /proc/$$/stat) = $$ && echo own || echo ours";
  EXPECT_EQ(output_of(script), "ours\n");
  EXPECT_EQ(output_of(script, {.own_process_group = true}), "own\n");
}

TEST(Spawn, TheChildGetsSignalsThatWeBlockOrIgnore) {
  std::thread([] {
    sigset_t all;
    ::sigfillset(&all);
    ::pthread_sigmask(SIG_BLOCK, &all, nullptr);
    const auto before = std::signal(SIGPIPE, SIG_IGN);
    EXPECT_EQ(status_text(wait_for(spawn({{"/bin/sh", "-c", "kill -TERM $$"}}).pid)), "SIGTERM");
    EXPECT_EQ(status_text(wait_for(spawn({{"/bin/sh", "-c", "kill -PIPE $$"}}).pid)), "SIGPIPE");
    std::signal(SIGPIPE, before);
  }).join();
}

TEST(Spawn, AStatusIsKeptEvenIfSigchldWasIgnored) {
  std::signal(SIGCHLD, SIG_IGN);
  EXPECT_EQ(status_text(wait_for(spawn({{"/bin/sh", "-c", "exit 3"}}).pid)), "exit status 3");
}

TEST(Spawn, TheChildDiesWithTheThreadThatStartedIt) {
  Spawned child;
  std::thread([&] { child = spawn({{"/bin/sleep", "600"}}); }).join();
  EXPECT_EQ(status_text(wait_for(child.pid)), "SIGKILL");
}

TEST(Spawn, ReturnsItsErrorsAndLeavesNoChild) {
  EXPECT_EQ(spawn({{"/no/such/program"}}).error, std::errc::no_such_file_or_directory);
  EXPECT_EQ(spawn({{"/dev/null"}}).error, std::errc::permission_denied);
  EXPECT_EQ(spawn({.words = {"/bin/true"}, .folder = "/dev/null"}).error, std::errc::not_a_directory);
  EXPECT_EQ(spawn({{"/bin/true"}, {kDevNull, kDevNull, 1'000'000}}).error, std::errc::bad_file_descriptor);
  EXPECT_FALSE(has_children());
}

TEST(Spawn, AProgramThatCannotRunDoesNotRunOurExitHandlers) {
  static volatile bool ran = false;
  ASSERT_EQ(std::atexit([] { ran = true; }), 0);
  EXPECT_TRUE(spawn({{"/no/such/program"}}).error);
  EXPECT_FALSE(ran);
}

TEST(FindProgram, LooksOnThePathUnlessTheNameHasASlash) {
  EXPECT_THAT(find_program("sh"), testing::EndsWith("/bin/sh"));
  EXPECT_EQ(find_program("/bin/sh"), "/bin/sh");
  EXPECT_EQ(find_program("./sh"), "");
  EXPECT_EQ(find_program("/bin"), "");
  EXPECT_EQ(find_program(""), "");
}

}  // namespace
}  // namespace bulkhead::os
