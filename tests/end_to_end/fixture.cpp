#include "tests/end_to_end/fixture.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <iterator>
#include <sstream>

namespace bulkhead::end_to_end {
namespace {

namespace fs = std::filesystem;

/// The environment overrides what the build knew, so that the tests can be carried to another machine.
fs::path path_from(const char* variable, const char* built_in) {
  const char* value = std::getenv(variable);
  return fs::absolute(value != nullptr ? value : built_in);
}

/// Holds what all tests share: the compile cache and the GPU's lock.
fs::path shared_folder() {
  fs::path folder = fs::temp_directory_path() / ("bulkhead-tests-" + std::to_string(getuid()));
  fs::create_directories(folder);
  return folder;
}

std::string without_indentation(std::string_view text) {
  if (text.starts_with('\n')) text.remove_prefix(1);
  const std::size_t indentation = text.find_first_not_of(' ');
  std::istringstream lines{std::string(text)};
  std::string result;
  for (std::string line; std::getline(lines, line);) result.append(line.erase(0, indentation)).append("\n");
  return result;
}

std::string replaced(std::string text, std::string_view word, const std::string& replacement) {
  for (auto at = text.find(word); at != std::string::npos; at = text.find(word, at + replacement.size())) {
    text.replace(at, word.size(), replacement);
  }
  return text;
}

void print_end_of(const fs::path& file) {
  constexpr std::size_t limit = 4000;
  if (!fs::exists(file)) return;
  const std::string text = read_file(file);
  std::cout << "--- " << file.filename().string() << '\n' << text.substr(text.size() - std::min(limit, text.size()));
}

}  // namespace

fs::path source_folder() { return path_from("BULKHEAD_SOURCE_DIR", BULKHEAD_DEFAULT_SOURCE_DIR); }

fs::path program() { return path_from("BULKHEAD_BIN", BULKHEAD_DEFAULT_BIN); }

void OnDevice::SetUp() {
  if (on_gpu()) {
    BULKHEAD_NEEDS_FOR_GPU(BULKHEAD_HAS_CUDA, "a build with a CUDA toolkit");
    BULKHEAD_NEEDS_FOR_GPU(machine::has_nvidia_driver(), "a GPU");
    // Tests take turns on the GPU: side by side they would fill its memory and run into each other's timeouts.
    gpu_lock_ = os::Descriptor(open((shared_folder() / "gpu.lock").c_str(), O_CREAT | O_RDWR | O_CLOEXEC, 0600));
    ASSERT_EQ(flock(gpu_lock_.get(), LOCK_EX), 0);
    // Lane numbers run across devices, and the tests count on there being one.
    const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
    const std::string devices = visible != nullptr ? visible : "0";
    set_variable("CUDA_VISIBLE_DEVICES", devices.substr(0, devices.find(',')));
  }
  std::string pattern = fs::temp_directory_path() / "bulkhead café XXXXXX";
  ASSERT_NE(mkdtemp(pattern.data()), nullptr);
  folder_ = pattern;
  set_variable("BULKHEAD_CACHE", shared_folder() / "cache");
  set_variable("TEST_SCRATCH", folder_);
}

void OnDevice::TearDown() {
  process_.reset();
  if (folder_.empty()) return;
  if (HasFailure()) {
    print_end_of(transcript_);
    print_end_of(out_ / "results.jsonl");
  }
  fs::remove_all(folder_);
}

void OnDevice::write(const fs::path& name, std::string_view bytes) const {
  fs::create_directories((folder_ / name).parent_path());
  std::ofstream(folder_ / name, std::ios::binary) << bytes;
}

void OnDevice::configure(std::string_view config) const {
  const std::string text =
      without_indentation(config) + "defaults: {source: \"KERNELS/basics.cu\", grid: 1, block: 1}\n";
  write("jobs.yaml", replaced(text, "KERNELS", source_folder() / "tests/end_to_end/kernels"));
}

Outcome OnDevice::run(std::string_view config, const Words& options) {
  configure(config);
  return run_file("jobs.yaml", options);
}

Outcome OnDevice::run_file(const fs::path& config, const Words& options) {
  launch(run_command(config, options));
  return finish();
}

Outcome OnDevice::bulkhead(const Words& arguments, const fs::path& out) {
  Words command = arguments;
  command.insert(command.begin(), program());
  out_ = folder_ / out;
  launch(command);
  return finish();
}

int OnDevice::execute(const Words& command) {
  launch(command);
  return process_->wait();
}

Process& OnDevice::start(std::string_view config) {
  configure(config);
  launch(run_command("jobs.yaml", {}));
  wait_until("a first result", [this] { return process_->ended() || !so_far().results.empty(); });
  if (process_->ended()) throw std::runtime_error("the run ended early");
  return *process_;
}

Process& OnDevice::begin(const Words& options, const Words& wrapper) {
  out_ = folder_ / "out";
  Words command = wrapper;
  command.insert(command.end(), {program(), "run", "jobs.yaml", "--device", GetParam(), "--out", out_});
  command.insert(command.end(), options.begin(), options.end());
  launch(command);
  return *process_;
}

Outcome OnDevice::resume(Words options) {
  options.emplace_back("--resume");
  begin(options);
  return finish();
}

pid_t OnDevice::await_gate(std::size_t arrivals) {
  std::vector<pid_t> workers;
  wait_until("a job at the gate", [&] {
    if (process_->ended()) throw std::runtime_error("the run ended early");
    std::ifstream notes(folder_ / "arrivals");
    workers.assign(std::istream_iterator<pid_t>(notes), {});
    return workers.size() >= arrivals;
  });
  return workers[arrivals - 1];
}

Outcome OnDevice::finish() {
  const int exit_status = process_->wait();
  Outcome outcome = so_far();
  outcome.exit_status = exit_status;
  outcome.text = read_file(transcript_);
  return outcome;
}

Words OnDevice::run_command(const fs::path& config, const Words& options) {
  out_ = folder_ / ("run " + std::to_string(launches_));
  Words command{program(), "run", config, "--device", GetParam(), "--out", out_};
  command.insert(command.end(), options.begin(), options.end());
  return command;
}

void OnDevice::launch(const Words& command) {
  transcript_ = folder_ / ("transcript " + std::to_string(launches_++));
  process_.emplace(command, folder_, environment_, transcript_);
}

}  // namespace bulkhead::end_to_end
