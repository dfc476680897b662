// What surrounds one line: its folder, its attachments, and the buffers that its client has named before.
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

/// A buffer that outlasts its line.
struct NamedBuffer {
  config::Buffer buffer;
  std::shared_ptr<Request> maker;                  ///< Of an output, so that it can be made again.
  std::shared_ptr<scheduling::SharedBuffer> held;  ///< Keeps it on the device.
};
using Names = std::unordered_map<std::string, NamedBuffer>;

class RequestContext : public config::PlanContext {
 public:
  /// Throws InputError.
  RequestContext(const RequestLine& line, const Names& names, ServerState& server);

  /// Once the line is accepted: its names go on meaning what they meant then, and its paths to save to are taken.
  void commit();
  /// Once its jobs have ended, so that a chain of kept outputs does not keep every link.
  void let_go() { borrowed_.clear(); }
  /// What a line without jobs declares and attaches; nothing for a name that it removes. Throws InputError.
  std::map<std::string, std::optional<config::Buffer>> declarations();

  [[nodiscard]] std::string folder() const override { return folder_; }
  [[nodiscard]] JobIndex first_job() const override { return first_job_; }
  [[nodiscard]] std::uint64_t serial() const override { return serial_; }
  const config::Buffer* find_buffer(const std::string& name) override;
  config::Revision revision_of(const ipc::ModuleSpec& spec) override;
  void claim_save(const std::string& path) override;

 private:
  const RequestLine& line_;
  const Names* names_;
  ServerState& server_;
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
