// Which jobs there are, and in what order.
#include "tests/config/config_fixture.hpp"

namespace bulkhead::config {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;

using Sweeps = ConfigTest;

TEST_F(Sweeps, FormAProductInTheirOwnOrder) {
  Plan& plan = load(R"(jobs: [{sweep: {z: {range: [5, 0, -3]}, "a, b": [[1e3, x"y], [0.5, true]]}}])");
  EXPECT_THAT(ids(plan), ElementsAre("k[z=5,a=1000,b=x\"y]", "k[z=5,a=0.5,b=true]", "k[z=2,a=1000,b=x\"y]",
                                     "k[z=2,a=0.5,b=true]"));
  EXPECT_EQ(plan.job(0).vars, R"({"z":5,"a":1000,"b":"x\"y"})");
}

TEST_F(Sweeps, TakeListsAsVariablesAndAsValues) {
  EXPECT_THAT(ids(load("vars: {sizes: [1, 2]}\njobs: [{sweep: {n: sizes}}]")), ElementsAre("k[n=1]", "k[n=2]"));
  EXPECT_EQ(work("jobs: [{sweep: {b: [[16, 16], [32, 8]]}, block: b}]", 1).recipe.steps[0].block.y, 8U);
}

TEST_F(Sweeps, TryTheirFiltersInOrder) {
  EXPECT_THAT(ids(load("jobs: [{sweep: {d: {range: 5}}, where: [d != 0, 6 % d == 0], grid: 6 / d}, {where: false}]")),
              ElementsAre("k[d=1]", "k[d=2]", "k[d=3]"));
}

TEST_F(Sweeps, ShareWorkUntilAVariableThatItReadsChanges) {
  Plan& plan = load("vars: {m: n * 2}\njobs: [{sweep: {n: [1, 2], i: {range: 2}}, grid: m}]");
  const std::vector<Job> jobs{plan.job(0), plan.job(1), plan.job(2), plan.job(0)};
  EXPECT_EQ(jobs[0].work, jobs[1].work);
  EXPECT_EQ(jobs[2].work->recipe.steps[0].grid.x, 4U);
  EXPECT_EQ(jobs[3].work->recipe.steps[0].grid.x, 2U);
  EXPECT_EQ(jobs[0].work->modules[0], jobs[2].work->modules[0]);
}

TEST_F(Sweeps, MakeAJobOfEachFileOfAGlob) {
  for (const char* name : {"try/b.cu", "try/a.cu", "try/notes.txt", "try/folder.cu/x"}) write(name, "");
  const std::string config = "jobs: [{source: try/*.cu, kernel: k_$source, name: t, sweep: {n: [1]}}]";
  Plan& plan = load(config);
  EXPECT_THAT(ids(plan), ElementsAre("t[source=try/a.cu,n=1]", "t[source=try/b.cu,n=1]"));
  EXPECT_EQ(plan.job(1).work->modules[0]->spec.source, path("try/b.cu"));
  EXPECT_EQ(plan.job(1).work->recipe.steps[0].entry, "k_b");
  EXPECT_THAT(ids(load(config, {"source=b"})), ElementsAre("t[source=try/b.cu,n=1]"));
}

TEST_F(Sweeps, NeedNoFilesOnceValidated) {
  Plan& plan = load("jobs: [{name: a}, {name: b}]");
  std::filesystem::remove(path("k.cu"));
  EXPECT_EQ(plan.job(0).work->modules[0]->spec.source, path("k.cu"));
}

TEST_F(Sweeps, AreRefusedWithTheirCause) {
  expect_refusals({{"jobs: [{sweep: {i: [1, 2]}, where: i > 2}]", "2:36", "no job"},
                   {"jobs: [{sweep: {i: {range: 0}}}]", "2", "no job"},
                   {"jobs: [{sweep: {i: {range: [0, 4, 0]}}}]", "2", "step"},
                   {"jobs: [{sweep: {i: [16, 0x10]}}]", "2:16", "'k[i=16]'"},
                   {"jobs:\n- {}\n- {}", "4:3", "line 3"},
                   {"jobs: [{sweep: {'a,b': [[1]]}}]", "2:25", "2 values"},
                   {"jobs: [{sweep: {a: [1], 'a,b': [[1, 2]]}}]", "2", "twice"},
                   {"jobs: [{sweep: {n: [1], m: [n * 2]}}]", "2", "swept variable 'n'"},
                   {"jobs: [{source: none/*.cu}]", "2:17", "no file matches"},
                   {"jobs: [{source: $d/*.cu, sweep: {d: [a]}}]", "2:17", "swept"}});
}

class Dependencies : public ConfigTest {
 protected:
  static std::string config(const std::string& jobs) {
    return "buffers: {y: {type: i16, shape: [n, 2]}}\njobs:\n" + jobs;
  }
};

TEST_F(Dependencies, MoveAnEntryAfterThoseThatItNeedsAndNoOther) {
  Plan& plan = load("jobs: [{name: a, after: [c, b]}, {name: b}, {name: c, sweep: {i: [1, 2]}}, {name: d}]");
  EXPECT_THAT(ids(plan), ElementsAre("b", "c[i=1]", "c[i=2]", "a", "d"));
  EXPECT_EQ(plan.job(3).entry, 0U);
  EXPECT_THAT(plan.job(3).work->after, ElementsAre(JobRange{0, 3}));
}

TEST_F(Dependencies, FindTheInstanceThatAgrees) {
  Plan& plan = load(config(R"(
- {name: use, sweep: {i: [0], n: [6.0, 2]}, vars: {t: b}, args: [inout: v1.2.y, in: v1.2.y]}
- {name: v1.2, sweep: {n: {range: [2, 8, 2]}, t: [a, b]}, where: n != 4, args: [i32: 0, out: y]})"));
  const Work use = *plan.job(4).work;
  EXPECT_THAT(std::get<JobOutput>(use.sources[0]), FieldsAre(3, 0));
  EXPECT_EQ(std::pair(use.recipe.slots[0].type, use.recipe.slots[0].count),
            std::pair(ipc::Type::i16, std::uint64_t{12}));
  EXPECT_THAT(std::vector(plan.uses().begin(), plan.uses().end()), ElementsAre(FieldsAre(1, 5, 0), FieldsAre(3, 4, 0)));
}

TEST_F(Dependencies, RunAlongALongChainWithinOneSweep) {
  Plan& plan = load(config(R"(
- {name: s0, vars: {n: 1}, args: [out: y]}
- {name: s$i, sweep: {i: {range: [1, 5000]}}, vars: {before: i - 1}, args: [i32: i, inout: s$before.y]})"));
  EXPECT_THAT(std::get<JobOutput>(plan.job(4999).work->sources[0]), FieldsAre(4998, 0));
  EXPECT_EQ(plan.uses().size(), 4999U);
}

TEST_F(Dependencies, PairGlobsByStem) {
  for (const char* name : {"old/a.cu", "old/b.cu", "new/b.cu"}) write(name, "");
  const Work job = work("vars: {n: 1}\n" + config(R"(
- {name: old, source: old/*.cu, args: [out: y]}
- {name: new, source: new/*.cu, args: [in: old.y]})"),
                        2);
  EXPECT_EQ(std::get<JobOutput>(job.sources[0]).job, 1U);
}

TEST_F(Dependencies, CountASaveOnceWhenItsEntryHadToWait) {
  EXPECT_THAT(ids(load("vars: {n: 1}\n" + config(R"(
- {name: a, sweep: {w: [b, c]}, after: $w, args: [out: y], save: {y: $w}}
- {name: b}
- {name: c})"))),
              ElementsAre("b", "c", "a[w=b]", "a[w=c]"));
}

TEST_F(Dependencies, AreRefusedWithTheirCause) {
  const std::string make = "- {name: make, sweep: {n: [1, 2]}, args: [out: y]}\n";
  expect_refusals({{config("- {name: a, after: a}"), "4:20", "cycle"},
                   {config("- {after: a}\n- {name: a, after: b}\n- {name: b, args: [in: a.y]}"), "5:20", "a -> b -> a"},
                   {config(make + "- {after: [maek]}"), "5:12", "did you mean 'make'"},
                   {config(make + "- {args: [in: mak.y]}"), "5:15", "did you mean 'make'"},
                   {config(make + "- {args: [in: make.y]}"), "5:15", "several"},
                   {config(make + "- {args: [in: make.y], vars: {n: 3}}"), "5:15", "no instance"},
                   {config(make + "- {args: [in: make.z], vars: {n: 1}}"), "5:15", "no out or inout buffer 'z'"},
                   {config(make + "- {args: [out: make.y], vars: {n: 1}}"), "5:16", "inout"}});
}

}  // namespace
}  // namespace bulkhead::config
