#include "supervisor/config/launch.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "supervisor/config/fields.hpp"
#include "supervisor/config/types.hpp"
#include "support/units.hpp"

namespace bulkhead::config {
namespace {

using Extent = std::array<std::uint64_t, 3>;

constexpr std::size_t kPointerBytes = 8;
constexpr std::array<std::string_view, 4> kRoles{"in", "out", "inout", "scratch"};  // In the order of ipc::Role.
constexpr std::array<std::string_view, 7> kFaultingKernels{"null_write", "misaligned",     "trap", "failed_assert",
                                                           "bad_shared", "stack_overflow", "hang"};

Extent read_extent(Scope& scope, const Node& node, std::string_view what, std::uint64_t most = UINT32_MAX) {
  const std::vector<std::uint64_t> numbers = read_wholes(scope, node, what, {1, most});
  Extent extent{1, 1, 1};
  if (numbers.empty() || numbers.size() > extent.size())
    fail(node.where, fmt::format("{} takes one to three numbers", what));
  std::ranges::copy(numbers, extent.begin());
  return extent;
}

ipc::Dim3 narrow(const Extent& extent) {
  return {static_cast<std::uint32_t>(extent[0]), static_cast<std::uint32_t>(extent[1]),
          static_cast<std::uint32_t>(extent[2])};
}

Extent blocks_for(Scope& scope, const Node& total_threads, const Extent& block) {
  Extent grid = read_extent(scope, total_threads, "'total_threads'", UINT64_MAX);
  for (std::size_t i = 0; i < grid.size(); ++i) {
    grid[i] = (grid[i] - 1) / block[i] + 1;
    if (grid[i] <= UINT32_MAX) continue;
    fail(total_threads.where,
         fmt::format("'total_threads' is out of range: it needs {} blocks, but a grid has at most {}", grid[i],
                     UINT32_MAX));
  }
  return grid;
}

void read_shape(ipc::Step& step, const Keys& keys, bool optional, Scope& scope) {
  Extent block{1, 1, 1};
  if (keys[Key::block] != nullptr) {
    block = read_extent(scope, *keys[Key::block], "'block'");
  } else if (!optional) {
    fail(keys.where, fmt::format("kernel {} needs 'block'", quote(step.entry)));
  }
  step.block = narrow(block);
  if (const Node* grid = keys[Key::grid]) {
    step.grid = narrow(read_extent(scope, *grid, "'grid'"));
  } else if (const Node* threads = keys[Key::total_threads]) {
    step.grid = narrow(blocks_for(scope, *threads, block));
  } else if (!optional) {
    fail(keys.where, fmt::format("kernel {} needs 'grid' or 'total_threads'", quote(step.entry)));
  }
  if (const Node* node = keys[Key::cluster]) step.cluster = narrow(read_extent(scope, *node, "'cluster'"));
  if (const Node* node = keys[Key::shared_bytes]) {
    step.shared_bytes = read_whole(scope, *node, "'shared_bytes'", {0, kMostBytes});
  }
  if (const Node* node = keys[Key::cooperative]) step.cooperative = read_flag(scope, *node);
}

class ArgumentReader {
 public:
  ArgumentReader(Scope& scope, Slots& slots) : scope_(scope), slots_(slots) {}

  struct Field {
    ipc::Arg arg;
    std::size_t alignment = 1;
  };

  Field read(const Node& node) {
    const auto [key, value, merged] = only_pair(node);
    const std::string kind = scope_.text(*key);
    if (const auto* role = std::ranges::find(kRoles, kind); role != kRoles.end()) {
      const auto slot = slots_.bind(static_cast<ipc::Role>(role - kRoles.begin()), scope_.text(*value), value->where);
      return {{ipc::ArgKind::buffer, std::string(kPointerBytes, '\0'), {{0, slot}}}, kPointerBytes};
    }
    if (kind == "struct") return read_struct(*value);
    const std::optional<ipc::Type> type = find_type(kind);
    if (!type) fail_kind(*key, kind);
    return read_number(*type, *value);
  }

 private:
  static const Pair& only_pair(const Node& node) {
    if (node.pairs.size() == 1) return node.pairs[0];
    if (node.is_map()) fail(node.where, "an argument is one 'KIND: value' pair; put each pair in its own list item");
    if (node.text.find(':') != std::string::npos) {
      fail(node.where,
           quote(node.text) + " is a single word in YAML: put a space after the colon, or quote this if it is text");
    }
    fail(node.where, "an argument needs its kind, as in 'in: x', 'out: y' or 'i32: 5'");
  }

  [[noreturn]] static void fail_kind(const Node& key, const std::string& kind) {
    std::vector<std::string_view> known = type_names();
    known.insert(known.begin(), "struct");
    known.insert(known.begin(), kRoles.begin(), kRoles.end());
    const std::string hint = suggestion(kind, known);
    fail(key.where, "unknown kind of argument " + quote(kind) +
                        (hint.empty() ? "; use in, out, inout, scratch, struct, or a type such as i32" : hint));
  }

  Field read_number(ipc::Type type, const Node& node) {
    Field field{{is_float(type) ? ipc::ArgKind::floating : ipc::ArgKind::integer}, size_of(type)};
    append_element(field.arg.bytes, type, scope_.at(node, [&] { return encode_element(type, scope_.evaluate(node)); }));
    return field;
  }

  Field read_struct(const Node& node) {
    node.expect_list("'struct'");
    if (node.items.empty()) fail(node.where, "a 'struct' needs at least one member");
    Field whole{{ipc::ArgKind::structure}};
    std::string& bytes = whole.arg.bytes;
    for (const Node* item : node.items) {
      const Field member = read(*item);
      whole.alignment = std::max(whole.alignment, member.alignment);
      bytes.resize(support::round_up(bytes.size(), member.alignment));
      for (const ipc::Pointer& pointer : member.arg.pointers) {
        whole.arg.pointers.push_back({static_cast<std::uint32_t>(bytes.size()) + pointer.offset, pointer.slot});
      }
      bytes += member.arg.bytes;
    }
    bytes.resize(support::round_up(bytes.size(), whole.alignment));
    return whole;
  }

  Scope& scope_;
  Slots& slots_;
};

}  // namespace

void read_launch(ipc::Step& step, const Keys& keys, const ipc::ModuleSpec& module, Scope& scope, Slots& slots) {
  slots.begin_step(step.kind);
  if (const Node* args = keys[Key::args]) {
    args->expect_list("'args'");
    step.args.reserve(args->items.size());
    for (const Node* item : args->items) step.args.push_back(ArgumentReader(scope, slots).read(*item).arg);
  }
  for (std::size_t i = 0; i < step.symbols.size(); ++i) {
    const Node& buffer = *keys[Key::symbols]->pairs[i].value;
    step.symbols[i].slot = slots.bind(ipc::Role::in, scope.text(buffer), buffer.where);
  }
  if (step.kind != ipc::EntryKind::kernel) return;
  const bool faulting =
      module.kind == ipc::SourceKind::builtin && std::ranges::count(kFaultingKernels, step.entry) != 0;
  read_shape(step, keys, faulting, scope);
}

}  // namespace bulkhead::config
