#include "supervisor/serving/client.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "supervisor/run_folder/format.hpp"
#include "support/json_writer.hpp"
#include "support/parsing.hpp"

namespace bulkhead::serving {
namespace {

using scheduling::Scheduler;
using support::JsonWriter;

constexpr std::uint64_t kMostWaiting = 1024;
constexpr std::size_t kMostUnsent = 16 << 20;
constexpr std::size_t kMostNames = 4096;
/// Lines handled per turn of the event loop, so that one client cannot starve the lanes or other clients.
constexpr int kLinesAtOnce = 16;

}  // namespace

void append_error_reply(std::string& out, std::uint64_t line, std::string_view name, std::string_view message) {
  JsonWriter(out).write_object([&](JsonWriter& json) {
    json.field("request", line);
    json.object("error", [&](JsonWriter& error) {
      error.field("name", name);
      error.field("message", message);
    });
    json.field("left", 0);
  });
  out += '\n';
}

bool Client::has_room() const { return unanswered_ + weight_ < kMostWaiting && connection_->unsent() < kMostUnsent; }

bool Client::read_requests(Scheduler& scheduler) {
  int taken = 0;
  for (; taken < kLinesAtOnce && connection_ && has_room(); ++taken) {
    std::optional<Connection::ReceivedLine> received = connection_->receive();
    if (!received) break;
    handle_line(std::move(*received), scheduler);
  }
  return taken > 0;
}

void Client::handle_line(Connection::ReceivedLine received, Scheduler& scheduler) {
  using Error = Connection::ReceivedLine::Error;
  const auto refuse = [this](std::string_view name, std::string_view message) {
    append_error_reply(connection_->outbox(), lines_, name, message);
  };
  ++lines_;
  if (received.error == Error::too_long) return refuse("LINE_TOO_LONG", "the line is longer than the limit of 4 MiB");
  if (received.error == Error::too_many_files) {
    return refuse("SERVER_FULL", "the line has more than 253 descriptors, or the server has too many open files");
  }
  if (support::trim(received.text).empty()) return;
  if (state_.next_job > UINT32_MAX - RequestContext::kMostJobsInALine) {
    return refuse("SERVER_FULL", "the server has run out of job numbers; restart it");
  }

  const auto line = std::make_shared<RequestLine>(lines_, std::move(received.files));
  try {
    line->read(received.text);
    const bool wants_acknowledgement = line->wants_acknowledgement();
    if (!line->has_jobs()) declare(*line, scheduler);
    const JobIndex jobs = line->has_jobs() ? add_jobs(line, scheduler) : 0;
    if (wants_acknowledgement) acknowledge(jobs);
  } catch (const config::InputError& error) {
    refuse("BAD_REQUEST", line->message_of(error));
  }
}

JobIndex Client::add_jobs(const std::shared_ptr<const RequestLine>& line, Scheduler& scheduler) {
  auto checked = std::make_unique<Request>(line, id_, names_, state_);
  require_room_for_names(
      std::ranges::count_if(checked->kept(), [this](const auto& kept) { return !names_.contains(kept.first); }));
  checked->commit();
  const std::shared_ptr<Request> request = source_.add(std::move(checked));
  state_.next_job += request->size();
  unanswered_ += request->size();
  weight_ += line->weight();
  for (const auto& [name, buffer] : request->kept()) set_name(name, NamedBuffer{buffer, request}, scheduler);
  return request->size();
}

void Client::declare(const RequestLine& line, Scheduler& scheduler) {
  const auto declared = RequestContext(line, names_, state_).declarations();
  const auto is_new = [this](const auto& named) { return named.second && !names_.contains(named.first); };
  require_room_for_names(std::ranges::count_if(declared, is_new));
  for (const auto& [name, buffer] : declared) {
    if (buffer) {
      set_name(name, {*buffer}, scheduler);
    } else {
      names_.erase(name);
    }
  }
}

void Client::require_room_for_names(std::size_t more) const {
  // Each named buffer may hold a descriptor, plus another on each device.
  const std::size_t most = std::min(kMostNames, descriptors_for_clients() / 8);
  if (names_.size() + more <= most) return;
  config::fail(fmt::format("this exceeds the limit of {} named buffers for one client; release some", most));
}

void Client::set_name(const std::string& name, NamedBuffer named, Scheduler& scheduler) {
  const config::Buffer& buffer = named.buffer;
  if (buffer.has_contents()) {
    named.held = {&scheduler.hold(buffer.source, {name, ipc::Role::in, buffer.type, buffer.count}),
                  [&server = state_](scheduling::SharedBuffer* shared) { server.to_release.push_back(shared); }};
  }
  names_[name] = std::move(named);
}

void Client::acknowledge(JobIndex jobs) {
  JsonWriter(connection_->outbox()).write_object([&](JsonWriter& json) {
    json.field("request", lines_);
    json.object("server", [&](JsonWriter& server) {
      server.field("version", std::string_view(BULKHEAD_VERSION));
      server.field("folder", state_.run_folder);
      server.field("devices", state_.devices);
    });
    json.field("left", jobs);
  });
  connection_->outbox() += '\n';
}

void Client::answer(const Request& request, const Result& result) {
  --unanswered_;
  if (request.unanswered() == 0) weight_ -= request.line().weight();
  if (!connection_) return;
  JsonWriter(connection_->outbox()).write_object([&](JsonWriter& json) {
    run_folder::write_result_fields(json, result);
    json.field("left", request.unanswered());
  });
  connection_->outbox() += '\n';
}

void Client::flush() {
  if (!connection_) return;
  connection_->flush();
  source_.pause(id_, connection_->unsent() >= kMostUnsent);
}

bool Client::finished() const { return connection_->drained() && unanswered_ == 0 && connection_->unsent() == 0; }

std::uint64_t Client::disconnect(Scheduler& scheduler) {
  connection_.reset();
  const std::uint64_t unanswered = unanswered_;
  unanswered_ -= source_.cancel(id_);
  names_.clear();
  if (unanswered > 0) scheduler.withdraw(id_);
  return unanswered;
}

}  // namespace bulkhead::serving
