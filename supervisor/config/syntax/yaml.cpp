#include "supervisor/config/syntax/yaml.hpp"

#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <sstream>
#include <utility>

#include "supervisor/config/syntax/text.hpp"
#include "supervisor/config/syntax/yaml_hints.hpp"
#include "supervisor/config/syntax/yaml_source.hpp"

namespace bulkhead::config {
namespace {

constexpr const char* kTooLarge = "the config is larger than the limit of 64 MiB (aliases expanded)";
constexpr const char* kTooDeep = "the YAML's nesting is deeper than the limit of 64 levels";
constexpr std::size_t kLongestBracketRun = 4096;

Location location_at(const YAML::Mark& mark) {
  return {static_cast<std::uint32_t>(std::max(mark.line, 0) + 1),
          static_cast<std::uint32_t>(std::max(mark.column, 0) + 1)};
}

/// Refuses text that yaml-cpp would mishandle: it stops at some control characters, takes a lone CR as part of its
/// line, and scans a whole flow collection before it reports the first bracket.
void check_parsable(std::string_view text) {
  std::size_t brackets = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '\0' || c == '\x04') fail(location_of(text, at), kNotText);
    if (c == '\r' && !text.substr(at).starts_with("\r\n")) {
      fail(location_of(text, at), "this line ends in CR alone: save the file as UTF-8, or with LF or CRLF line ends");
    }
    if (!is_space(c)) brackets = c == '[' || c == '{' ? brackets + 1 : 0;
    if (brackets > kLongestBracketRun) fail(location_of(text, at), kTooDeep);
  }
}

class TreeBuilder final : public YAML::EventHandler {
 public:
  TreeBuilder(std::string_view text, NodeStore& store) : text_(text), store_(store) {}

  [[nodiscard]] const Node& root() { return root_ != nullptr ? *root_ : store_.emplace_back(); }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // yaml-cpp makes an endless series of empty documents out of a stray comma.
    if (mark.pos == document_start_) fail(location_at(mark), "not valid YAML: a stray character");
    document_start_ = mark.pos;
    anchors_.clear();
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    Node& node = make(Node::Kind::null, mark);
    const std::string_view rest = text_from(mark);
    const std::string_view word = rest.substr(0, rest.starts_with('~') ? 1 : name_length(rest));
    if (word == "~" || word == "null" || word == "Null" || word == "NULL") node.text = word;
    // An empty value is reported at the next token, which may be lines away.
    if (node.text.empty() && !open_.empty() && open_.back().key != nullptr) node.where = open_.back().key->where;
    finish({&node, grow(1, node.where), 0}, anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const Location where = location_at(mark);
    if (anchor >= anchors_.size() || anchors_[anchor].node == nullptr)
      fail(where, "an alias cannot be used inside its own anchor");
    const Subtree subtree = anchors_[anchor];
    if (open_.size() + subtree.height > kDeepestNesting) fail(where, kTooDeep);
    grow(subtree.bytes, where);
    finish(subtree, YAML::NullAnchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    Node& node = make(tag == "tag:yaml.org,2002:null" ? Node::Kind::null : Node::Kind::scalar, mark);
    check_tag(tag, node.where);
    if (tag != "?" && has_unclosed_quote(text_from(mark))) fail(node.where, "this quote is never closed");
    node.text = value;
    if (tag == "?" && !open_.empty() && open_.back().flow) splits_.add_scalar(node, open_.size());
    finish({&node, grow(value.size() + 1, node.where), 0}, anchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value style) override {
    open(make(Node::Kind::list, mark), tag, anchor, style);
  }
  void OnSequenceEnd() override { close(); }

  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value style) override {
    open(make(Node::Kind::map, mark), tag, anchor, style);
  }
  void OnMapEnd() override { close(); }

 private:
  struct Subtree {
    const Node* node = nullptr;
    std::size_t bytes = 0;  ///< With its aliases expanded.
    std::size_t height = 0;
  };

  struct Collection {
    Node* node = nullptr;
    YAML::anchor_t anchor = YAML::NullAnchor;
    bool flow = false;
    std::size_t bytes_before = 0;
    std::size_t height = 1;
    const Node* key = nullptr;    ///< A key whose value has not been read yet.
    const Node* merge = nullptr;  ///< The value of `<<`.
  };

  static void check_tag(const std::string& tag, Location where) {
    if (tag.size() <= 1 || tag.starts_with("tag:yaml.org,2002:")) return;
    fail(where, fmt::format("YAML reads {} as a tag: quote this if it is text", quote(tag)));
  }

  [[nodiscard]] std::string_view text_from(const YAML::Mark& mark) const {
    return text_.substr(std::min(static_cast<std::size_t>(mark.pos), text_.size()));
  }

  Node& make(Node::Kind kind, const YAML::Mark& mark) {
    Node& node = store_.emplace_back();
    node.kind = kind;
    node.where = location_at(mark);
    return node;
  }

  std::size_t grow(std::size_t bytes, Location where) {
    bytes_ += bytes;
    if (bytes_ > kLargestConfig) fail(where, kTooLarge);
    return bytes;
  }

  void open(Node& node, const std::string& tag, YAML::anchor_t anchor, YAML::EmitterStyle::value style) {
    check_tag(tag, node.where);
    if (open_.size() == kDeepestNesting) fail(node.where, kTooDeep);
    const bool flow = style == YAML::EmitterStyle::Flow || (!open_.empty() && open_.back().flow);
    open_.push_back({&node, anchor, flow, bytes_});
    grow(2, node.where);
  }

  void close() {
    const Collection done = open_.back();
    open_.pop_back();
    splits_.end_collection(!open_.empty() && open_.back().flow ? open_.size() : 0);
    if (done.merge != nullptr) {
      for (const Node* base : done.merge->one_or_many()) inherit(*done.node, *base);
    }
    finish({done.node, bytes_ - done.bytes_before, done.height}, done.anchor);
  }

  static void inherit(Node& map, const Node& base) {
    base.expect_map("the value of '<<'");
    for (const Pair& pair : base.pairs) {
      if (map.find(pair.key->text) == nullptr) map.add({pair.key, pair.value, true});
    }
  }

  void finish(const Subtree& subtree, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) {
      anchors_.resize(std::max(anchors_.size(), anchor + 1));
      anchors_[anchor] = subtree;
    }
    if (open_.empty()) return set_root(*subtree.node);
    Collection& parent = open_.back();
    parent.height = std::max(parent.height, subtree.height + 1);
    if (parent.node->is_list()) {
      parent.node->items.push_back(subtree.node);
    } else if (parent.key == nullptr) {
      parent.key = subtree.node;
    } else {
      add_pair(parent, {std::exchange(parent.key, nullptr), subtree.node});
    }
  }

  static void add_pair(Collection& map, const Pair& pair) {
    const Node& key = *pair.key;
    if (key.is_list() || key.is_map())
      fail(key.where, "a key must be text, not a list or a mapping; quote this if it is text");
    if (key.text == "<<") {
      if (map.merge != nullptr) fail(key.where, "repeated key '<<'; merge several with <<: [*a, *b]");
      map.merge = pair.value;
    } else if (const Pair* first = map.node->find(key.text)) {
      fail(key.where, fmt::format("repeated key {}, first given on line {}", quote(key.text), first->key->where.line));
    } else {
      map.node->add(pair);
    }
  }

  void set_root(const Node& node) {
    if (node.is_null()) return;
    if (root_ != nullptr)
      fail(node.where, "a second YAML document starts here, but a config must be a single document");
    root_ = &node;
  }

  std::string_view text_;
  NodeStore& store_;
  std::vector<Collection> open_;
  std::vector<Subtree> anchors_;
  SplitDetector splits_;
  const Node* root_ = nullptr;
  std::size_t bytes_ = 0;
  int document_start_ = -1;
};

}  // namespace

const Node& load_yaml(std::string_view bytes, NodeStore& store) {
  if (bytes.size() > kLargestConfig) fail(Location{}, kTooLarge);
  const auto [input, text] = prepare_yaml(bytes);
  check_parsable(text);
  std::istringstream stream(input);
  TreeBuilder builder(text, store);
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& error) {
    fail_syntax(error.msg, text, location_at(error.mark));
  }
  return builder.root();
}

}  // namespace bulkhead::config
