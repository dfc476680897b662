#include "supervisor/serving/request_context.hpp"

#include <fmt/core.h>

#include <climits>

#include "supervisor/config/job_entry.hpp"
#include "supervisor/serving/attachments.hpp"

namespace bulkhead::serving {

using config::fail;
using config::Node;
using config::quote;

RequestContext::RequestContext(const RequestLine& line, const NamedBuffers& names, ServerState& server)
    : line_(line),
      names_(&names),
      state_(server),
      folder_(server.working_folder),
      first_job_(server.next_job),
      serial_(++server.last_serial) {
  if (const Node* folder = line["folder"]) {
    folder_ = folder->text;
    if (!folder_.starts_with('/') || folder_.find('\0') != std::string::npos) {
      fail(folder->where, "it must be an absolute path");
    }
  }
  const Node* attach = line["attach"];
  if (attach == nullptr) return;
  attach->expect_map("'attach'");
  const Node* declared = line["buffers"];
  for (const config::Pair& pair : attach->pairs) {
    if (declared != nullptr && declared->get(pair.key->text) != nullptr) {
      fail(pair.key->where, quote(pair.key->text) + " is declared under 'buffers' too");
    }
    buffers_[pair.key->text] = read_attachment(line, pair, serial_);
  }
}

std::map<std::string, std::optional<config::Buffer>> RequestContext::declarations() {
  std::map<std::string, std::optional<config::Buffer>> found(buffers_.begin(), buffers_.end());
  const Node* declared = line_["buffers"];
  if (declared == nullptr) return found;
  config::check_declarations(*declared);
  if (line_["vars"] != nullptr) config::check_variable_names(*line_["vars"]);

  const config::Overrides none;
  config::Scope scope(none);
  scope.enter({{line_["vars"]}}, config::kNoSweep);
  config::Inputs inputs(*this);
  for (const auto& [name, declaration, merged] : declared->pairs) {
    std::optional<config::Buffer>& buffer = found[name->text];
    if (!declaration->is_null()) buffer = config::read_declaration(scope, inputs, *declaration, name->text, nullptr);
  }
  return found;
}

const config::Buffer* RequestContext::find_buffer(const std::string& name) {
  if (const auto own = buffers_.find(name); own != buffers_.end()) return &own->second;
  if (names_ == nullptr || !names_->contains(name)) return nullptr;
  return &(buffers_[name] = borrowed_.emplace_back(names_->at(name)).buffer);
}

config::Revision RequestContext::revision_of(const ipc::ModuleSpec& spec) {
  const std::optional<support::Digest> key = SourceRevisions::key_of(spec);
  if (!key) return {};
  const auto [place, fresh] = revisions_.try_emplace(*key);
  if (fresh) place->second = state_.revisions.of(spec, *key, serial_);
  return place->second;
}

void RequestContext::commit() {
  names_ = nullptr;
  state_.saved_files.insert(saved_files_.begin(), saved_files_.end());
  state_.saved_folders.insert(saved_folders_.begin(), saved_folders_.end());
}

// A failed save ends the whole run, so reject any path that is bound to fail.
void RequestContext::claim_save(const std::string& path) {
  const auto hash_of = [&](std::size_t length) { return support::digest_of(path.substr(0, length)).low; };
  if (state_.saved_folders.contains(hash_of(path.size()))) {
    fail(fmt::format("cannot save to {}: an earlier line made that a folder", quote(path)));
  }
  for (std::size_t slash = path.find('/'); slash != std::string::npos; slash = path.find('/', slash + 1)) {
    if (state_.saved_files.contains(hash_of(slash))) {
      fail(fmt::format("cannot save to {}: {} is saved as a file", quote(path), quote(path.substr(0, slash))));
    }
    saved_folders_.push_back(hash_of(slash));
  }
  constexpr std::size_t kRoomForATemporaryName = 64;
  if (state_.run_folder.size() + path.size() + kRoomForATemporaryName > PATH_MAX) {
    fail(fmt::format("cannot save to {}: the path is too long", quote(path)));
  }
  saved_files_.push_back(hash_of(path.size()));
}

}  // namespace bulkhead::serving
