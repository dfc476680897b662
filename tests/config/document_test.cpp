// The file as a whole: its YAML, its limits, its settings and its variables.
#include <random>

#include "tests/config/config_fixture.hpp"

namespace bulkhead::config {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

using Files = ConfigTest;

TEST_F(Files, MergeAnchorsUnderTheirOwnKeys) {
  const Work job = work(R"(
x-fast: &fast {timeout: 1s, retries: 1, grid: 7}
x-slow: &slow {timeout: 9s, lane: 3}
jobs: [{retries: 2, <<: [*fast, *slow], total_threads: 5}])");
  EXPECT_EQ(std::tuple(job.timeout, job.retries, *job.lane, job.recipe.steps[0].grid.x), std::tuple(1s, 2, 3, 5));
}

TEST_F(Files, KeepTheTextOfNames) {
  const Work job = work(
      "buffers: {off: &b {type: u8, shape: 1}, null: *b, 1.10: *b}\n"
      "jobs: [{args: [out: off, out: null, out: 1.10]}]");
  EXPECT_EQ(job.recipe.slots[0].name + job.recipe.slots[1].name + job.recipe.slots[2].name, "offnull1.10");
  EXPECT_THAT(ids(load("jobs: [{name: 'null'}, {name: null}]")), ElementsAre("null", "k"));
}

TEST_F(Files, AskForQuotesWhereYamlSplitsOrRefusesAValue) {
  expect_refusals({{"jobs: [{grid: [min(n, 8), 1]}]", "2:16", "quote this"},
                   {"jobs: [{args: [i32: min(n, 8)]}]", "2:21", "quote this"},
                   {"jobs: [{kernel: gemm<float, 4>}]", "2:17", "quote this"},
                   {"jobs: [{sweep: {k: [gemm<a, b, 4>]}}]", "2:21", "quote this"},
                   {"buffers: {x: {file: in_${n}.npy}}", "2", "quote this"},
                   {"jobs:\n- source: *.cu", "3:11", "quote this"},
                   {"jobs: [{args: [in:a]}]", "2:16", "quote this"},
                   {"jobs: [{sweep: {a,b: [[1, 2]]}}]", "2:17", "quote this"},
                   {"jobs: [{kernel:k}]", "2:9", "quote this"},
                   {"jobs: [{where: i in [1, 2]}]", "2", "quote this"},
                   {"jobs:\n- where: !fast", "3", "quote this"}});
  EXPECT_EQ(load("jobs: [{sweep: {i: [1, 2, 3]}, where: [i < 3, i > 1]}]").size(), 1U);
}

TEST_F(Files, AreRefusedAtTheirMistake) {
  expect_refusals({{"jobs: [{timout: 1s}]", "2:9", "did you mean 'timeout'"},
                   {"jobs: [{grid: 1, grid: 2}]", "2:18", "repeated key 'grid'"},
                   {"job: []", "2:1", "did you mean 'jobs'"},
                   {"timeout: 1s", "2:1", "'defaults'"},
                   {"jobs: []", "2:7", "no job"},
                   {"jobs:\n\t- name: a", "3", "tabs"},
                   {"jobs: [{}]\n---\njobs: [{}]", "4:1", "second"},
                   {"jobs:\n- name: \"a\\\"\n- name: b\n", "3:9", "never closed"},
                   {"jobs:\n- name: &n 'it''s", "3:9", "never closed"},
                   {"jobs:\n- name:\u00a0a\n  grid: 1", "3:8", "no-break space"},
                   {"jobs: &a [*a]", "2:11", "its own anchor"},
                   {"jobs: [{}]\n---\n,", "4", "YAML"},
                   {"version: 2\njobs: [{}]", "2:10", "version 1"},
                   {"device: gpu\njobs: [{}]", "2:9", "cuda"}});
  EXPECT_THROW(load_whole(""), ConfigError);
  EXPECT_THROW(Plan(path("absent.yaml"), {}), ConfigError);
  EXPECT_THAT(error("jobs: [{\"\\e[2J\": 1}]"), Not(HasSubstr("\x1b")));
}

TEST_F(Files, AreHeldToTheLimits) {
  std::string aliases = "vars: {a0: &a0 [1, 1]";
  std::string towers = "x-0: &t0 1";
  for (int i = 1; i < 50; ++i) {
    const std::string now = std::to_string(i);
    const std::string before = std::to_string(i - 1);
    aliases.append(", a")
        .append(now)
        .append(": &a")
        .append(now)
        .append(" [*a")
        .append(before)
        .append(", *a")
        .append(before)
        .append("]");
    towers.append("\nx-").append(now).append(": &t").append(now).append(" [[*t").append(before).append("]]");
  }
  expect_refusals(
      {{aliases + "}", "2", "64 MiB"},
       {towers, "34", "nesting is deeper than the limit of 64"},
       {"jobs: " + repeated("[", 64) + repeated("]", 64), "2", "nesting is deeper than the limit of 64"},
       {"jobs: " + repeated("[", 100'000), "2", "nesting is deeper than the limit of 64"},
       {"vars: {n: " + repeated("(", 99) + "}\njobs: [{grid: n}]", "2", "nesting is deeper than the limit of 64"},
       {"jobs: [{sweep: {i: {range: 1e5}, j: {range: 1e5}}}]", "2", "10 million jobs"},
       {"jobs: [&a {sweep: {i: {range: 6e6}}}, {<<: *a, name: b}]", "2", "10 million jobs"},
       {"lanes: 255\njobs: [{}]", "2:8", "256 workers"}});
  std::filesystem::resize_file(path("jobs.yaml"), (64 << 20) + 1);
  EXPECT_THAT([&] { Plan(path("jobs.yaml"), {}); }, testing::ThrowsMessage<ConfigError>(HasSubstr("64 MiB")));
}

TEST_F(Files, GiveSettingsAndInputs) {
  Plan& plan =
      load("device: cuda:2, 0\nvars: {n: 2}\nlanes: n * 2\nspares: 0\njobs: [{lane: 5}, {name: b, source: ./k.cu}]");
  EXPECT_THAT(plan.settings().device.ordinals, ElementsAre(2, 0));
  EXPECT_EQ(std::pair(plan.settings().lanes, plan.settings().spares), std::pair(4U, 0U));
  EXPECT_THAT(plan.files(), ElementsAre(path("k.cu")));
  EXPECT_NO_THROW(plan.require_lanes(6));
  EXPECT_THAT([&] { plan.require_lanes(5); },
              testing::ThrowsMessage<ConfigError>(HasSubstr(":6:15: there is no lane 5")));
  for (const char* device : {"cuda:", "cuda:0,0", "cuda:-1", "cpu:0"}) EXPECT_THROW(parse_device(device), ConfigError);
}

TEST_F(Files, EitherExpandWholeOrAreRefusedWithAPlaceWhenDamaged) {
  const std::string original = R"(vars: {n: 8, m: n * 2}
buffers:
  x: &x {type: f32, shape: [n, 2], fill: {uniform: [0, 1], seed: 1}}
  y: {<<: *x, fill: null}
  f: {type: i32, values: [0, 0], memory: mapped}
jobs:
  - {name: "a$T", sweep: {T: [1, 2], "p,q": [[1, 2]]}, where: T < 3, args: [in: x, out: y], save: {y: $T.npy}}
  - name: b
    after: [a1]
    steps: [{args: [in: a2.y, out: y, struct: [i8: 1, inout: f]], defines: [m], total_threads: m}]
    expect: {y: {fill: iota}}
    tolerance: {y: {rtol: 1e-3}}
    signals: [{at: 1ms, buffer: f, value: 1}]
)";
  constexpr std::string_view kBytes = "{}[],:&*$!'\"\n\t -#.0nxy|?<";
  ASSERT_EQ(error(original), "accepted");
  for (unsigned seed = 0; seed < 1000; ++seed) {
    std::mt19937 random(seed);
    std::string text = original;
    for (auto edits = 1 + random() % 2; edits > 0; --edits) {
      text.replace(random() % text.size(), random() % 4, random() % 2, kBytes[random() % kBytes.size()]);
    }
    try {
      Plan& plan = load(text);
      for (JobIndex index = plan.size(); index-- > 0;) ASSERT_FALSE(plan.job(index).work->modules.empty());
    } catch (const ConfigError& refusal) {
      ASSERT_THAT(refusal.what(), StartsWith(path("jobs.yaml") + ":")) << "seed " << seed;
    }
  }
}

using VariableTest = ConfigTest;

TEST_F(VariableTest, AreExpressionsWhereTheyCanBeAndOtherwiseText) {
  Plan& plan = load(R"(
vars: {m: n * 2, n: 3, t: float, flag: -O3, id: 007, half: n / 2, label: $n-$m, unused: 1 / 0, word: "'n'"}
jobs: [{name: '$m ${t}4 $flag $id $half $label $word $$n'}])");
  EXPECT_THAT(ids(plan), ElementsAre("6 float4 -O3 007 1.5 3-6 n $n"));
}

TEST_F(VariableTest, MergeByNameAndFollowTheSweep) {
  Plan& plan = load_whole(R"(
vars: {a: 1, b: 1, c: 1, sum: a + b + c + d}
defaults: {source: builtin, kernel: hang, name: j$sum, vars: {b: 20, c: 20}}
jobs: [{vars: {c: 300}, sweep: {d: [4000, 5000]}}, {vars: {d: 0}}])");
  EXPECT_THAT(ids(plan), ElementsAre("j4321[d=4000]", "j5321[d=5000]", "j41"));
}

TEST_F(VariableTest, AreEvaluatedOnceHoweverOftenTheyAreUsed) {
  std::string vars = "vars:\n  v0: 1\n";
  for (int i = 1; i <= 2000; ++i) {
    const std::string before = "v" + std::to_string(i - 1);
    vars.append("  v")
        .append(std::to_string(i))
        .append(": max(")
        .append(before)
        .append(", ")
        .append(before)
        .append(")\n");
  }
  EXPECT_THAT(ids(load(vars + "jobs: [{name: $v900}]")), ElementsAre("1"));
  EXPECT_THAT(error(vars + "jobs: [{name: $v2000}]"), HasSubstr("nesting"));
}

TEST_F(VariableTest, ExplainWhyTheyAreNotNumbers) {
  expect_refusals({{"vars: {size: 1, m: sise * 2}\njobs: [{grid: m + 1}]", "3:15", "did you mean 'size'"},
                   {"vars: {a: b, b: a + 1}\njobs: [{grid: a}]", "2", "cycle"},
                   {"vars: {tile: 1}\njobs: [{kernel: k<$TILE>}]", "3:17", "did you mean 'tile'"},
                   {"jobs: [{sweep: {n: [4, 3]}, grid: n / 2}]", "2:35", "not a whole number (for '[n=3]')"}});
}

TEST_F(VariableTest, AreReplacedAndNarrowedFromTheCommandLine) {
  const std::string config =
      "vars: {a: 1}\njobs: [{name: $a$b, vars: {b: 2}, sweep: {tile: [8, 16], 'r,c': [[1, 2], [3, 4]]}}]";
  EXPECT_THAT(ids(load(config, {"a='x y'", "b=2**3", "tile=32", "c=4"})), ElementsAre("x y8[tile=32,r=3,c=4]"));
  EXPECT_EQ(error(config, {"tlie=1"}), "--set: the config has no variable 'tlie'; did you mean 'tile'?");
  EXPECT_THAT(error(config, {"tile"}), HasSubstr("NAME=VALUE"));
  EXPECT_THAT(error(config, {"a=1/0"}), StartsWith("--set: division by zero"));
  EXPECT_THAT(error(config, {"c=5"}), HasSubstr("selects no job"));
}

}  // namespace
}  // namespace bulkhead::config
