// Runs the real program in a scratch folder, on the device that is the test's parameter.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "support/os/descriptor.hpp"
#include "tests/end_to_end/outcome.hpp"
#include "tests/end_to_end/process.hpp"
#include "tests/machine.hpp"

namespace bulkhead::end_to_end {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;
using testing::UnorderedElementsAre;

/// The checkout: $BULKHEAD_SOURCE_DIR, or where the tests were built from.
std::filesystem::path source_folder();
/// $BULKHEAD_BIN, or the program that was built with the tests.
std::filesystem::path program();

class OnDevice : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override;
  void TearDown() override;

  [[nodiscard]] static bool on_gpu() { return GetParam() != "cpu"; }
  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  void set_variable(const std::string& name, const std::string& value) { environment_[name] = value; }
  void write(const std::filesystem::path& name, std::string_view bytes) const;

  /// Writes jobs.yaml: `config` without its indentation, and then `defaults` that launch one thread from
  /// kernels/basics.cu. The word KERNELS stands for the folder of that file.
  void configure(std::string_view config) const;
  /// Configures and runs, on the test's device and into a new folder.
  Outcome run(std::string_view config, const Words& options = {});
  Outcome run_file(const std::filesystem::path& config, const Words& options = {});
  /// Runs the program with exactly these arguments, and reads the run that it may have left in `out`.
  Outcome bulkhead(const Words& arguments, const std::filesystem::path& out = "out");
  /// Runs any other program, and returns its exit status.
  int execute(const Words& command);

  /// Like `run`, but returns while the run goes on, as soon as it has a result.
  Process& start(std::string_view config);
  /// Runs jobs.yaml into the folder `out`, behind the command `wrapper`, and returns at once.
  Process& begin(const Words& options = {}, const Words& wrapper = {});
  /// Goes on with the run in `out`, to its end.
  Outcome resume(Words options = {});
  /// Waits until jobs have entered the function `gate` so many times, and returns the last one's worker.
  pid_t await_gate(std::size_t arrivals = 1);
  void open_gate(int number = 0) const { write("gate " + std::to_string(number), ""); }
  /// What the run from `start` or `begin` has written so far.
  [[nodiscard]] Outcome so_far() const { return Outcome::read(out_); }
  [[nodiscard]] std::string text_so_far() const { return read_file(transcript_); }
  Outcome finish();

 private:
  Words run_command(const std::filesystem::path& config, const Words& options);
  void launch(const Words& command);

  std::filesystem::path folder_;
  std::filesystem::path out_;
  std::filesystem::path transcript_;
  Environment environment_;
  int launches_ = 0;
  os::Descriptor gpu_lock_;
  std::optional<Process> process_;
};

inline std::string device_name(const testing::TestParamInfo<std::string>& info) { return info.param; }

}  // namespace bulkhead::end_to_end

/// Declares a suite whose tests run once on each of the devices named.
#define BULKHEAD_SUITE(Suite, ...)                                                \
  using Suite = OnDevice; /* NOLINT(bugprone-macro-parentheses): a type's name */ \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values(__VA_ARGS__), device_name)
