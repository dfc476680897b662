// The lines that one client sends to a server, each through to a request and its jobs. Every line comes with two files.
#include "supervisor/serving/request.hpp"
#include "tests/fuzz/fuzzer.hpp"
#include "tests/fuzz/input_folder.hpp"
#include "tests/fuzz/job_checks.hpp"

namespace bulkhead::fuzz {
namespace {

constexpr Owner kClient = 1;

/// The part of serving::Client that needs no connection and no scheduler.
class LineReader {
 public:
  void read(std::string_view text) {
    std::vector<os::Descriptor> files;
    for (const std::uint64_t bytes : {24, 4096}) files.push_back(os::make_memory_file("fuzz", bytes));
    const std::shared_ptr<serving::Request> request =
        accept(std::make_shared<serving::RequestLine>(++lines_, std::move(files)), text);
    if (!request) return;

    request->commit();
    server_.next_job += request->size();
    for (const auto& [name, buffer] : request->kept()) names_[name] = {buffer, request};
    for (JobIndex index = request->first(); index < server_.next_job; ++index) {
      const Job job = request->take_next().job;
      require(job.index == index && job.owner == kClient && job.request == lines_, "a job knows where it came from");
      require(job.id == request->id(index), "a job's id does not change");
      require_valid(job);
      require_valid(request->again(index).job);
      request->count_answer();
    }
    require(request->all_taken() && request->unanswered() == 0, "a request ends with its last job");
  }

 private:
  /// Null if the line is refused, only declares buffers, or has too many jobs to fuzz.
  std::shared_ptr<serving::Request> accept(const std::shared_ptr<serving::RequestLine>& line, std::string_view text) {
    try {
      line->read(text);
      static_cast<void>(line->wants_acknowledgement());
      serving::RequestContext context(*line, names_, server_);
      if (!line->has_jobs()) {
        declare(context);
      } else if (has_few_jobs(config::Document(line->config(), context))) {
        return std::make_shared<serving::Request>(line, kClient, names_, server_);
      }
    } catch (const config::InputError& error) {
      require_printable(line->message_of(error));
    }
    return nullptr;
  }

  void declare(serving::RequestContext& context) {
    for (const auto& [name, buffer] : context.declarations()) {
      names_.erase(name);
      if (buffer) names_[name] = {*buffer};
    }
  }

  serving::ServerState server_{.working_folder = input_folder(), .run_folder = input_folder() / "run", .lanes = 2};
  serving::NamedBuffers names_;
  std::uint64_t lines_ = 0;
};

}  // namespace

void test_input(std::string_view input) {
  LineReader reader;
  while (!input.empty()) {
    const std::string_view line = input.substr(0, input.find('\n'));
    reader.read(line);
    input.remove_prefix(std::min(line.size() + 1, input.size()));
  }
}

}  // namespace bulkhead::fuzz
