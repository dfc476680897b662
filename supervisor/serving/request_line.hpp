// A parsed request line: the config that it contains, and the keys that only a server accepts.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "supervisor/config/syntax/node.hpp"
#include "supervisor/model/job.hpp"

namespace bulkhead::serving {

class RequestLine {
 public:
  RequestLine(std::uint64_t line_number, std::vector<os::Descriptor> sent);

  /// Throws InputError.
  void read(std::string_view text);
  /// The error's message, preceded by the path to the offending value in the line.
  [[nodiscard]] std::string message_of(const config::InputError& error) const;

  /// The value of a top-level key, or null if the line does not have it.
  [[nodiscard]] const config::Node* operator[](std::string_view key) const { return parsed_->get(key); }
  /// The line in the form of a config file's top level. Without `jobs`, the line only declares buffers.
  [[nodiscard]] const config::Node& config() const { return *config_; }
  [[nodiscard]] bool has_jobs() const { return config_->find("jobs") != nullptr; }
  [[nodiscard]] bool wants_acknowledgement() const;
  /// The line's size, for the limit on what a client may have waiting. One job has a weight of 1.
  [[nodiscard]] std::size_t weight() const { return files.size() + nodes_.size() / 512 + bytes_ / (64 << 10); }

  const std::uint64_t number;
  std::vector<SharedFile> files;

 private:
  config::Node& make(config::Node::Kind kind, std::string_view text = {});

  config::NodeStore nodes_;
  std::size_t bytes_ = 0;
  const config::Node* parsed_ = nullptr;
  const config::Node* config_ = nullptr;
};

}  // namespace bulkhead::serving
