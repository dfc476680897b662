// One client of the server: turns its lines into requests, sends its replies, and limits the memory that it can use.
#pragma once

#include <optional>
#include <string_view>

#include "supervisor/scheduling/scheduler.hpp"
#include "supervisor/serving/client_job_source.hpp"
#include "supervisor/serving/connection.hpp"

namespace bulkhead::serving {

/// Appends the error reply for a rejected line, or for a rejected connection if `line` is 0.
void append_error_reply(std::string& out, std::uint64_t line, std::string_view name, std::string_view message);

class Client {
 public:
  Client(Owner id, os::Descriptor socket, ServerState& server, ClientJobSource& source)
      : id_(id), connection_(std::in_place, std::move(socket)), state_(server), source_(source) {}

  /// Null once the client has disconnected.
  Connection* connection() { return connection_ ? &*connection_ : nullptr; }
  /// Whether the client is within its limits, so that more of its lines can be read.
  [[nodiscard]] bool has_room() const;
  /// Handles a few of the lines that have arrived, and returns whether there were any.
  bool read_requests(scheduling::Scheduler& scheduler);
  void answer(const Request& request, const Result& result);
  void flush();

  /// Whether the client has sent its last line and received every reply.
  [[nodiscard]] bool finished() const;
  /// Closes the socket and frees the client's buffers. Returns how many of its jobs were unanswered.
  std::uint64_t disconnect(scheduling::Scheduler& scheduler);
  /// Whether the client has disconnected and its last job has ended.
  [[nodiscard]] bool gone() const { return !connection_ && unanswered_ == 0; }

 private:
  void handle_line(Connection::ReceivedLine received, scheduling::Scheduler& scheduler);
  /// If either throws InputError, it has changed nothing.
  JobIndex add_jobs(const std::shared_ptr<const RequestLine>& line, scheduling::Scheduler& scheduler);
  void declare(const RequestLine& line, scheduling::Scheduler& scheduler);
  void require_room_for_names(std::size_t more) const;
  void set_name(const std::string& name, NamedBuffer named, scheduling::Scheduler& scheduler);
  void acknowledge(JobIndex jobs);

  Owner id_;
  std::optional<Connection> connection_;
  ServerState& state_;
  ClientJobSource& source_;
  NamedBuffers names_;
  std::uint64_t lines_ = 0;
  std::uint64_t unanswered_ = 0;
  std::uint64_t weight_ = 0;  ///< The total weight of the lines that have unanswered jobs.
};

}  // namespace bulkhead::serving
