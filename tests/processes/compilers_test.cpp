// The compilers here are tests/stand_ins/compiler.cpp.
#include "supervisor/processes/compilers.hpp"

#include <gmock/gmock.h>

#include "tests/stand_ins/stand_ins.hpp"
#include "tests/stand_ins/waiting.hpp"

namespace bulkhead::processes {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;
using testing::StartsWith;

class Compiling : public testing::Test {
 protected:
  static Module module_of(const std::string& source, const std::string& folder = "") {
    return {{}, {ipc::SourceKind::cuda_text, source, folder}, 30s};
  }
  ipc::ModuleId request(const Module& module, Owner owner = 0) {
    compilers.request(ipc::ModuleId{++last_id_}, std::make_shared<Module>(module), 90, owner);
    return ipc::ModuleId{last_id_};
  }
  void fill_the_slots(Owner owner) {
    for (std::size_t i = 0; i < slots; ++i) request(module_of("hang"), owner);
  }

  void poll() {
    for (const auto& [id, answer] : compilers.poll(now)) {
      const auto* failure = std::get_if<ipc::CompileFailure>(&answer.outcome);
      const std::string text = failure ? failure->name + ": " + failure->message : std::get<0>(answer.outcome).path;
      EXPECT_TRUE(answers.emplace(id, text).second) << "a second answer: " << text;
    }
  }
  std::string answer_to(ipc::ModuleId id) {
    stand_ins::wait_until(reactor, [&] {
      poll();
      return answers.contains(id);
    });
    return answers[id];
  }

  const std::size_t slots = os::usable_cores() + 1;
  os::Clock::time_point now;  ///< Stands still unless a test moves it.
  Reactor reactor;
  Compilers compilers{reactor};
  std::map<ipc::ModuleId, std::string> answers;

 private:
  std::uint64_t last_id_ = 0;
};

TEST_F(Compiling, EachRequestGetsItsOwnAnswer) {
  const ipc::ModuleId wrong = request(module_of("wrong"));
  std::vector<ipc::ModuleId> ids;
  for (std::size_t i = 0; i <= slots; ++i) ids.push_back(request(module_of(std::to_string(i))));
  for (std::size_t i = 0; i <= slots; ++i) EXPECT_EQ(answer_to(ids[i]), "image of " + std::to_string(i));
  EXPECT_EQ(answer_to(wrong), "COMPILE_FAILED: it is wrong");
}

TEST_F(Compiling, ADamagedAnswerIsACrashOfTheCompiler) {
  EXPECT_THAT(answer_to(request(module_of("damaged"))),
              StartsWith("COMPILER_CRASHED: the compiler's answer is damaged"));
}

TEST_F(Compiling, ACompilerThatIsKilledOnceIsStartedAgain) {
  const stand_ins::Kills kills(1);
  EXPECT_EQ(answer_to(request(module_of("k", kills.folder()))), "image of k");
  EXPECT_EQ(kills.left(), 0);
}

TEST_F(Compiling, ACompilerThatIsKilledTwiceHasCrashed) {
  const stand_ins::Kills kills(3);
  EXPECT_EQ(answer_to(request(module_of("k", kills.folder()))), "COMPILER_CRASHED: the compiler ended with SIGKILL");
  EXPECT_EQ(kills.left(), 1);
}

TEST_F(Compiling, AStuckCompilerTimesOutAWhileAfterItsOwnLimit) {
  const ipc::ModuleId id = request(module_of("hang"));
  poll();
  now += 31s;
  poll();
  EXPECT_THAT(answers, IsEmpty());
  now += 10s;
  EXPECT_THAT(answer_to(id), StartsWith("COMPILE_TIMEOUT"));
}

TEST_F(Compiling, TheImageOfASourceThatChangedMeanwhileIsNotUsed) {
  Module module = module_of("k");
  module.is_current = [] { return false; };
  EXPECT_THAT(answer_to(request(module)), StartsWith("SOURCE_CHANGED"));
}

TEST_F(Compiling, AnOwnerThatFillsTheSlotsDelaysOnlyItsOwnCompiles) {
  fill_the_slots(1);
  const ipc::ModuleId own = request(module_of("own"), 1);
  poll();
  EXPECT_FALSE(compilers.can_start());
  EXPECT_EQ(answer_to(request(module_of("other"), 2)), "image of other");
  EXPECT_FALSE(answers.contains(own));

  compilers.cancel(ipc::ModuleId{1});
  EXPECT_EQ(answer_to(own), "image of own");
}

TEST_F(Compiling, AFreeSlotGoesToTheOwnerWithTheFewestRunning) {
  fill_the_slots(1);
  fill_the_slots(1);
  request(module_of("first"), 2);
  EXPECT_EQ(answer_to(request(module_of("second"), 2)), "image of second");
}

TEST_F(Compiling, ManyOwnersGetTwiceTheSlotsAtMost) {
  for (Owner owner = 1; owner <= 3 * slots; ++owner) request(module_of("hang"), owner);
  poll();
  now += 1h;
  poll();
  EXPECT_THAT(answers, SizeIs(2 * slots));
}

TEST_F(Compiling, ACancelledCompileIsNeitherStartedNorStartedAgain) {
  const ipc::ModuleId running = request(module_of("hang"));
  poll();
  compilers.cancel(running);
  compilers.cancel(request(module_of("k")));
  EXPECT_FALSE(compilers.can_start());
  EXPECT_THAT(answer_to(running), HasSubstr("SIGTERM"));
  EXPECT_TRUE(compilers.all_gone());
}

TEST_F(Compiling, CancellingAllEndsEveryCompiler) {
  fill_the_slots(1);
  poll();
  request(module_of("k"), 2);
  EXPECT_FALSE(compilers.all_gone());
  compilers.cancel();
  EXPECT_FALSE(compilers.can_start());
  stand_ins::wait_until(reactor, [&] { return compilers.all_gone(); });
}

}  // namespace
}  // namespace bulkhead::processes
