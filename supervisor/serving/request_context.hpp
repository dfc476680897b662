// What a request line's jobs can refer to: its folder, its attachments, and the client's named buffers.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "supervisor/config/declaration.hpp"
#include "supervisor/serving/request_line.hpp"
#include "supervisor/serving/server_state.hpp"

namespace bulkhead::serving {

class Request;

/// A client's buffer that outlives the line that declared or kept it.
struct NamedBuffer {
  config::Buffer buffer;
  std::shared_ptr<Request> producer;               ///< For a kept output, so that it can be recomputed.
  std::shared_ptr<scheduling::SharedBuffer> held;  ///< Keeps the buffer on the device.
};
using NamedBuffers = std::unordered_map<std::string, NamedBuffer>;

class RequestContext : public config::PlanContext {
 public:
  /// Throws InputError.
  RequestContext(const RequestLine& line, const NamedBuffers& names, ServerState& server);

  /// Call once the line is accepted: fixes what its buffer names refer to, and reserves its save paths.
  void commit();
  /// Call once the line's jobs have ended, so that a chain of kept outputs does not keep every earlier output alive.
  void release_borrowed() { borrowed_.clear(); }
  /// The buffers that a line without jobs declares or attaches, with nullopt for a removed name. Throws InputError.
  std::map<std::string, std::optional<config::Buffer>> declarations();

  [[nodiscard]] std::string folder() const override { return folder_; }
  [[nodiscard]] JobIndex first_job() const override { return first_job_; }
  [[nodiscard]] std::uint64_t serial() const override { return serial_; }
  const config::Buffer* find_buffer(const std::string& name) override;
  config::Revision revision_of(const ipc::ModuleSpec& spec) override;
  void claim_save(const std::string& path) override;

 private:
  const RequestLine& line_;
  const NamedBuffers* names_;
  ServerState& state_;
  std::string folder_;
  JobIndex first_job_;
  std::uint64_t serial_;
  std::map<std::string, config::Buffer> buffers_;
  std::vector<NamedBuffer> borrowed_;
  std::map<support::Digest, config::Revision> revisions_;
  std::vector<std::uint64_t> saved_files_;
  std::vector<std::uint64_t> saved_folders_;
};

}  // namespace bulkhead::serving
