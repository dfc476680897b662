#include "tests/recording/recording.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <sstream>
#include <thread>

namespace bulkhead::engine {
namespace {

class Redirection {
 public:
  Redirection(int stream, int to) : stream_(stream), before_(os::duplicate(stream)) {
    std::fflush(nullptr);
    if (::dup2(to, stream) < 0) ::close(stream);
  }
  ~Redirection() { ::dup2(before_.get(), stream_); }

 private:
  int stream_;
  os::Descriptor before_;
};

os::Descriptor create(const char* path) {
  return os::checked(::open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600), path);
}

}  // namespace

std::string read_file(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

Lines split_lines(const std::string& text) {
  Lines lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line) && !stream.eof();) lines.push_back(line);
  return lines;
}

bool eventually(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return true;
}

Result result_of(const std::string& id, Status status, const std::function<void(Result&)>& change) {
  Result result{.job = {.id = id, .name = id.substr(0, id.find('['))},
                .status = status,
                .attempts = 1,
                .place = Place{"cuda:0", 0, 4711}};
  if (change) change(result);
  return result;
}

Result failure_of(const std::string& id, Status status, JobError error) {
  Result result = result_of(id, status);
  result.error = std::move(error);
  return result;
}

Result null_write(const std::string& id) {
  Result result = failure_of(id, Status::fault, {"CUDA_ERROR_ILLEGAL_ADDRESS", "an illegal memory access", 700});
  result.xid = 31;
  return result;
}

Recording::Recording()
    : info{.config = "jobs.yaml",
           .config_digest = {1, 2},
           .devices = {{"cuda:0", "Test GPU", "13.0", 1 << 30}},
           .lanes = 2,
           .jobs = 1,
           .repeat_command = {"bulkhead", "run", "my jobs.yaml"}} {
  std::string path = std::filesystem::temp_directory_path() / "bulkhead-records-XXXXXX";
  if (::mkdtemp(path.data()) == nullptr) os::throw_errno(path);
  scratch = std::filesystem::canonical(path);
  std::filesystem::current_path(scratch);
}

Recording::~Recording() {
  recorder.reset();
  std::filesystem::current_path(first_directory);
  std::filesystem::remove_all(scratch);
}

// A Recorder copies the streams as it starts, so the test gets its own back at once.
void Recording::start(LogFormat format, std::optional<int> standard_error) {
  const os::Descriptor output_file = create("stdout");
  const os::Descriptor error_file = create("stderr");
  const Redirection output(STDOUT_FILENO, output_file.get());
  const Redirection error(STDERR_FILENO, standard_error.value_or(error_file.get()));
  options.format = format;
  recorder.emplace(folder, info, options, [this] { ++wakes; });
}

Lines Recording::story() const {
  const Lines all = lines("bulkhead.log");
  Lines story;
  for (std::size_t i = 1 + info.devices.size(); i + 1 < all.size(); ++i) {
    story.push_back(all[i].substr(std::string_view("12:01:07.412 ").size()));
  }
  return story;
}

}  // namespace bulkhead::engine
