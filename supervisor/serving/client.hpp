// One client: turns its lines into requests and names, answers it, and bounds what it can make the server hold.
#pragma once

#include <optional>
#include <string_view>

#include "supervisor/scheduling/scheduler.hpp"
#include "supervisor/serving/client_job_source.hpp"
#include "supervisor/serving/connection.hpp"

namespace bulkhead::serving {

/// Appends the answer to a line, or to a connection, that is not taken.
void append_refusal(std::string& out, std::uint64_t line, std::string_view name, std::string_view message);

class Client {
 public:
  Client(Owner id, os::Descriptor socket, ServerState& server, ClientJobSource& source)
      : id_(id), connection_(std::in_place, std::move(socket)), server_(server), source_(source) {}

  /// Null once it has left.
  Connection* connection() { return connection_ ? &*connection_ : nullptr; }
  /// Whether more of its lines would be taken now.
  [[nodiscard]] bool has_room() const;
  /// Takes some lines, and returns whether there were any.
  bool listen(scheduling::Scheduler& scheduler);
  void answer(const Request& request, const Result& result);
  void flush();

  /// It has sent its last line, and has had every answer.
  [[nodiscard]] bool satisfied() const;
  /// Closes its socket and frees its buffers. Returns how many of its jobs had no answer.
  std::uint64_t dismiss(scheduling::Scheduler& scheduler);
  /// It has been dismissed, and its last job has ended.
  [[nodiscard]] bool gone() const { return !connection_ && unanswered_ == 0; }

 private:
  void take(Connection::Received received, scheduling::Scheduler& scheduler);
  /// Both throw InputError, and have then changed nothing.
  JobIndex add_jobs(const std::shared_ptr<const RequestLine>& line, scheduling::Scheduler& scheduler);
  void declare(const RequestLine& line, scheduling::Scheduler& scheduler);
  void require_room_for_names(std::size_t more) const;
  void set_name(const std::string& name, NamedBuffer named, scheduling::Scheduler& scheduler);
  void acknowledge(JobIndex jobs);

  Owner id_;
  std::optional<Connection> connection_;
  ServerState& server_;
  ClientJobSource& source_;
  Names names_;
  std::uint64_t lines_ = 0;
  std::uint64_t unanswered_ = 0;
  std::uint64_t weight_ = 0;  ///< Of the lines that have jobs unanswered.
};

}  // namespace bulkhead::serving
