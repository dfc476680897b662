// What one job comes to.
#include "tests/config/config_fixture.hpp"

namespace bulkhead::config {
namespace {

using namespace std::chrono_literals;
using ipc::InitialContents;
using ipc::Role;
using testing::_;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;

class Jobs : public ConfigTest {
 protected:
  /// The jobs start on line 3.
  static std::string config(const std::string& jobs) {
    return "buffers: {x: {type: f32, shape: 4, fill: iota}, one: {type: f32, shape: 4, fill: 1}, t: &t {type: f32, "
           "shape: [2, 2]}, y: *t, flags: {type: i16, shape: 2, fill: 0, memory: mapped}}\njobs: [" +
           jobs + "]";
  }
  Work job(const std::string& keys) { return work(config(keys)); }
};

auto is_slot(const std::string& name, Role role, InitialContents start) {
  return FieldsAre(name, role, _, _, start, _, _, _, _);
}

TEST_F(Jobs, RoundTotalThreadsUpToBlocks) {
  const ipc::Step step =
      job("{total_threads: [1000, 2**33], block: [128, 4], cluster: 2, shared_bytes: 48KiB, cooperative: yes}")
          .recipe.steps[0];
  EXPECT_THAT(step.grid, FieldsAre(8, 1U << 31, 1));
  EXPECT_THAT(*step.cluster, FieldsAre(2, 1, 1));
  EXPECT_EQ(std::pair(step.shared_bytes, step.cooperative), std::pair(std::uint64_t{49152}, true));
}

TEST_F(Jobs, NeedNoShapeForAFunctionOrAFaultingKernel) {
  EXPECT_THAT(job("{source: builtin, kernel: trap, grid: null, block: null}").recipe.steps[0].grid, FieldsAre(1, 1, 1));
  EXPECT_EQ(job("{function: f, host: true, block: 0}").recipe.steps[0].kind, ipc::EntryKind::host_function);
}

TEST_F(Jobs, LayOutStructsAsCDoes) {
  const ipc::Arg arg = job("{args: [struct: [i8: -1, struct: [u16: 2, in: x], bool: true]]}").recipe.steps[0].args[0];
  EXPECT_EQ(arg.bytes, bytes_of<std::uint64_t>({0xFF, 2, 0, 1}));
  EXPECT_THAT(arg.pointers, ElementsAre(FieldsAre(16, 0)));
}

TEST_F(Jobs, GiveEachRoleItsStart) {
  const Work work = job("{args: [inout: x, in: x, out: y, scratch: t, scratch: one, in: flags, in: x]}");
  EXPECT_THAT(work.recipe.slots, ElementsAre(is_slot("x", Role::inout, InitialContents::source),
                                             is_slot("x", Role::in, InitialContents::source),
                                             is_slot("y", Role::out, InitialContents::poison),
                                             is_slot("t", Role::scratch, InitialContents::poison),
                                             is_slot("one", Role::scratch, InitialContents::constant),
                                             is_slot("flags", Role::in, InitialContents::source)));
  EXPECT_EQ(work.recipe.slots[4].constant, 0x3F800000U);
  EXPECT_TRUE(std::holds_alternative<std::monostate>(work.sources[4]));
  EXPECT_FALSE(work.recipe.slots[5].mapped);
}

TEST_F(Jobs, GiveAFunctionAMappedCopyOfAMappedInput) {
  const ipc::Slot slot = job("{function: f, args: [in: flags]}").recipe.slots[0];
  EXPECT_EQ(std::pair(slot.role, slot.mapped), std::pair(Role::scratch, true));
}

TEST_F(Jobs, LetLaterStepsSeeWhatEarlierOnesWrote) {
  const Work work = job("{steps: [{args: [scratch: t]}, {args: [in: t, inout: t], symbols: {a: t, b: x}}]}");
  EXPECT_THAT(work.recipe.slots, ElementsAre(is_slot("t", Role::out, InitialContents::poison),
                                             is_slot("x", Role::in, InitialContents::source)));
  EXPECT_THAT(work.recipe.steps[1].symbols, ElementsAre(FieldsAre("a", 0), FieldsAre("b", 1)));
}

TEST_F(Jobs, CompileOneModuleForEachSourceAndItsOptions) {
  const Work work = job(R"({vars: {T: 8}, defines: {A: a$T, B: 1}, flags: -O3 -G, include: ., steps: [
      {kernel: a<$T>}, {kernel: b, symbols: {w: x}}, {kernel: a<$T>}, {defines: {B: null}}, {code: $T, defines: [T]}]})");
  ASSERT_EQ(work.modules.size(), 3U);
  const ipc::ModuleSpec& first = work.modules[0]->spec;
  EXPECT_THAT(first.entries, ElementsAre("a<8>", "b"));
  EXPECT_THAT(first.variables, ElementsAre("w"));
  EXPECT_THAT(first.flags, ElementsAre("-O3", "-G"));
  EXPECT_THAT(first.include, ElementsAre(first.folder));
  EXPECT_THAT(work.modules[1]->spec.defines, ElementsAre(FieldsAre("A", "a8")));
  EXPECT_THAT(work.modules[2]->spec.defines.back(), FieldsAre("T", "8"));
  EXPECT_EQ(work.modules[2]->spec.source, "$T");
}

TEST_F(Jobs, KeepTheCompileTimeoutOutOfAModulesKey) {
  Plan& plan = load(config("{name: a}, {name: b, compile_timeout: 1.5m}"));
  const auto a = plan.job(0).work->modules[0];
  const auto b = plan.job(1).work->modules[0];
  EXPECT_EQ(a->key, b->key);
  EXPECT_EQ(std::pair(a->compile_timeout, b->compile_timeout), (std::pair<Duration, Duration>(120s, 90s)));
}

TEST_F(Jobs, ReadDurationsInEveryUnit) {
  const std::vector<std::pair<std::string, Duration>> cases{
      {"250ms", 250ms}, {"2 s", 2s}, {"1h", 1h}, {"0.5", 500ms}, {"n * 2", 6s}, {"'${n}ms'", 3ms}, {"null", 60s}};
  for (const auto& [text, duration] : cases) EXPECT_EQ(job("{vars: {n: 3}, timeout: " + text + "}").timeout, duration);
}

TEST_F(Jobs, HoldOutputsToTheirTolerances) {
  const std::string start = "{args: [out: y, inout: x], expect: {y: {fill: 1}, x: x}, tolerance: ";
  EXPECT_THAT(job(start + "{atol: 2}}").recipe.expectations,
              ElementsAre(FieldsAre(0, 2, 0, 2, false), FieldsAre(1, 3, 0, 2, false)));
  EXPECT_THAT(job(start + "{x: {equal_nan: true}}}").recipe.expectations,
              ElementsAre(FieldsAre(0, 2, 1.3e-6, 1e-5, false), FieldsAre(1, 3, 1.3e-6, 1e-5, true)));
}

TEST_F(Jobs, SkipAnInheritedCheckOnlyIfItFitsSomeOtherJob) {
  Plan& plan = load(config("&a {name: a, args: [out: y], expect: {y: x}}, {<<: *a, name: b, args: [out: t]}"));
  EXPECT_TRUE(plan.job(1).work->recipe.expectations.empty());
  EXPECT_THAT(error(config("{<<: {expect: {yy: x}}, args: [out: y]}")),
              HasSubstr("'yy' is not an out or inout buffer"));
}

TEST_F(Jobs, SaveUnderNormalisedPaths) {
  const Work work = job("{args: [out: y, scratch: t], save: {y: ./a//b/../y.npy, t: t.raw}}");
  EXPECT_THAT(work.saves, ElementsAre(FieldsAre(0, "a/y.npy", HasSubstr("(2, 2)")), FieldsAre(1, "t.raw", "")));
  EXPECT_TRUE(work.recipe.slots[1].save);
}

TEST_F(Jobs, CarryTheirControls) {
  const Work work = job(R"({args: [out: y, inout: flags], expect_status: [fault, timeout],
      signals: [{at: 2s, buffer: flags, value: -1}, {at: 0, buffer: flags, index: 1, value: 1}],
      heartbeat: {buffer: flags, within: 1s}, stop: {buffer: flags, index: 1}})");
  EXPECT_THAT(work.signals, ElementsAre(FieldsAre(0s, FieldsAre(1, 1), 1), FieldsAre(2s, FieldsAre(1, 0), 0xFFFF)));
  EXPECT_THAT(*work.heartbeat, FieldsAre(FieldsAre(1, 0), 1s));
  EXPECT_THAT(*work.stop, FieldsAre(FieldsAre(1, 1), 1, 1s));
  EXPECT_TRUE(work.expect_status.contains(Status::timeout) && !work.expect_status.contains(Status::ok));
  EXPECT_TRUE(job("{expect_status: any}").expect_status.contains(Status::skipped));
}

TEST_F(Jobs, RepeatAndBenchmarkTogether) {
  const ipc::Recipe recipe = job("{repeat: 3, benchmark: {samples: 10, flush_l2: false}}").recipe;
  EXPECT_EQ(recipe.repeat, 3U);
  EXPECT_THAT(*recipe.benchmark, FieldsAre(10, false));
  EXPECT_FALSE(job("{benchmark: false}").recipe.benchmark);
  EXPECT_FALSE(job("{<<: {benchmark: true}, function: f, host: true}").recipe.benchmark);
}

TEST_F(Jobs, AreRefusedWithTheirCause) {
  write("k.ptx", "");
  const std::vector<std::pair<std::string, std::string>> cases{
      {"{grid: 1, total_threads: 1}", "not both"},
      {"{kernel: null}", "'kernel' or 'function'"},
      {"{block: null}", "needs 'block'"},
      {"{grid: 0}", "1 to 4294967295"},
      {"{grid: [1, 1, 1, 1]}", "one to three"},
      {"{total_threads: 2**32}", "blocks"},
      {"{source: absent.cu}", "absent.cu"},
      {"{source: k.cpp}", ".cu"},
      {"{source: k.ptx, function: f}", "CUDA source"},
      {"{function: f, compiler: nvrtc}", "NVRTC"},
      {"{host: true}", "needs a 'function'"},
      {"{include: absent}", "absent"},
      {"{defines: [T]}", "no variable 'T'"},
      {"{defines: {FAST}}", "needs a value"},
      {"{steps: [{timeout: 1}]}", "whole job"},
      {"{args: [5]}", "its kind"},
      {"{args: [inot: x]}", "did you mean"},
      {"{args: [i32: 2**31]}", "i32"},
      {"{args: [out: x]}", "inout"},
      {"{args: [inout: y]}", "no contents"},
      {"{args: [in: x], save: {x: x.npy}}", "not an out or inout"},
      {"{args: [scratch: t], expect: {t: x}}", "not an out or inout"},
      {"{args: [out: y], expect: {y: flags}}", "must be the same"},
      {"{args: [out: y], expect: {y: y}}", "itself"},
      {"{args: [out: y], expect: {y: }}", "missing"},
      {"{args: [out: y], expect: {y: {shape: 4}}}", "needs 'fill'"},
      {"{tolerance: {rtol: -1}}", "0 or more"},
      {"{args: [out: y], save: {y: a/../../y}}", "inside"},
      {"{args: [out: y], save: {y: /y}}", "inside"},
      {"{args: [out: y], save: {y: a/}}", "folder"},
      {"{args: [out: y], save: {y: y.npy}, sweep: {i: [1, 2]}}", "same path"},
      {"{args: [out: y, out: t], save: {y: a/b/c, t: a/b}}", "also be a folder"},
      {"{timeout: 0}", "longer than zero"},
      {"{timeout: 5 sec}", "not a duration"},
      {"{repeat: 0}", "'repeat'"},
      {"{expect_status: fualt}", "did you mean 'fault'"},
      {"{args: [inout: x], stop: {buffer: x}}", "mapped"},
      {"{args: [inout: flags], stop: {buffer: flags, index: 2}}", "0 to 1"},
      {"{args: [inout: flags], signals: [{at: 1, buffer: flags, value: 1}], benchmark: true}", "'signals'"},
      {"{function: f, host: true, benchmark: true}", "'host: true'"}};
  for (const auto& [keys, cause] : cases) expect_refusals({{config(keys), "3", cause}});
}

}  // namespace
}  // namespace bulkhead::config
