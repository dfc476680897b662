#include "supervisor/serving/request_line.hpp"

#include <algorithm>
#include <array>

#include "supervisor/config/syntax/json.hpp"

namespace bulkhead::serving {
namespace {

using config::fail;
using config::Node;
using config::Pair;

constexpr std::array<std::string_view, 5> kServerKeys{"folder", "attach", "return", "keep", "acknowledge"};
constexpr std::array<std::string_view, 5> kBatchKeys{"version", "vars", "buffers", "defaults", "jobs"};
constexpr std::array<std::string_view, 3> kSettingKeys{"device", "lanes", "spares"};

bool is_among(config::Words words, const Pair& pair) { return std::ranges::count(words, pair.key->text) != 0; }

}  // namespace

RequestLine::RequestLine(std::uint64_t line_number, std::vector<os::Descriptor> sent) : number(line_number) {
  for (os::Descriptor& file : sent) files.push_back(std::make_shared<const os::Descriptor>(std::move(file)));
}

Node& RequestLine::make(Node::Kind kind, std::string_view text) {
  Node& node = nodes_.emplace_back();
  node.kind = kind;
  node.where = parsed_->where;
  node.text = text;
  return node;
}

void RequestLine::read(std::string_view text) {
  bytes_ = text.size();
  parsed_ = &config::load_json(text, static_cast<std::uint32_t>(number), nodes_);
  if (!parsed_->is_map()) fail("a line must be a JSON object, such as a job");

  Node& rest = make(Node::Kind::map);
  config_ = &rest;
  for (const Pair& pair : parsed_->pairs) {
    if (is_among(kSettingKeys, pair)) fail(config::quote(pair.key->text) + " is chosen when the server starts");
    if (!is_among(kServerKeys, pair)) rest.add(pair);
  }
  if (has_jobs()) return;

  if (!std::ranges::all_of(rest.pairs, [](const Pair& pair) { return is_among(kBatchKeys, pair); })) {
    Node& jobs = make(Node::Kind::list);
    jobs.items.push_back(&rest);
    Node& root = make(Node::Kind::map);
    root.add({&make(Node::Kind::scalar, "jobs"), &jobs});
    config_ = &root;
    return;
  }
  for (const std::string_view key : {"defaults", "return", "keep"}) {
    if (parsed_->get(key) != nullptr) fail(config::quote(key) + " is for the jobs of its own line, which has none");
  }
  if (parsed_->get("buffers") == nullptr && parsed_->get("attach") == nullptr && !wants_acknowledgement()) {
    fail("the line asks for nothing: it needs a job, 'jobs', 'buffers' or 'attach'");
  }
}

bool RequestLine::wants_acknowledgement() const {
  const Node* flag = parsed_->get("acknowledge");
  if (flag != nullptr && flag->text != "true" && flag->text != "false") fail(flag->where, "it must be true or false");
  return flag != nullptr && flag->text == "true";
}

std::string RequestLine::message_of(const config::InputError& error) const {
  const std::string path = parsed_ != nullptr && error.where ? config::path_to(*parsed_, *error.where) : "";
  return path.empty() ? error.what() : path + ": " + error.what();
}

}  // namespace bulkhead::serving
