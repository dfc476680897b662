#include "supervisor/config/slots.hpp"

#include <fmt/core.h>

namespace bulkhead::config {
namespace {

using ipc::InitialContents;
using ipc::Role;

[[noreturn]] void fail_no_contents(const std::string& name, Location where, std::string_view otherwise) {
  fail(where, fmt::format("buffer {} has no contents to read: declare it with 'fill', 'values' or 'file', or {}",
                          quote(name), otherwise));
}

}  // namespace

void Slots::begin_step(ipc::EntryKind kind) {
  own_from_earlier_steps_ = own_.size();
  kind_ = kind;
}

std::uint32_t Slots::bind(Role role, const std::string& name, Location where) {
  if (role == Role::in) return bind_input(name, where);
  const Buffer buffer = finder_.named(name, where);
  if (role == Role::out && buffer.has_contents()) {
    fail(where,
         fmt::format("buffer {} has contents, which 'out' would overwrite with poison; use 'inout' to start from them",
                     quote(name)));
  }
  if (role == Role::inout && !buffer.has_contents() && !find_own(name, own_from_earlier_steps_)) {
    fail_no_contents(name, where, "pass it as 'out'");
  }
  if (const std::optional<std::uint32_t> known = find_own(name, own_.size())) {
    if (role != Role::scratch) work_.recipe.slots[*known].role = buffer.has_contents() ? Role::inout : Role::out;
    return *known;
  }
  own_.push_back({name, add(role, name, buffer), buffer.type, buffer.shape});
  return own_.back().slot;
}

std::uint32_t Slots::bind_input(const std::string& name, Location where) {
  if (const std::optional<std::uint32_t> written = find_own(name, own_from_earlier_steps_)) return *written;
  const Buffer buffer = finder_.named(name, where);
  if (!buffer.has_contents()) fail_no_contents(name, where, "name another job's output, as JOB.BUFFER");
  // A function may read a mapped buffer from the host, so it gets a mapped copy, not the sealed device buffer.
  return find_or_add(buffer.mapped && kind_ == ipc::EntryKind::function ? Role::scratch : Role::in, name, buffer);
}

std::uint32_t Slots::bind_wanted(const std::string& name, Location where) {
  const Buffer buffer = finder_.named(name, where);
  if (buffer.has_contents()) return find_or_add(Role::in, name, buffer);
  const std::optional<std::uint32_t> written = find_own(name, own_.size());
  if (!written) fail_no_contents(name, where, "name another job's output, as JOB.BUFFER");
  return *written;
}

std::uint32_t Slots::bind_wanted(const Pair& declaration, const Output& output) {
  const Buffer buffer = finder_.expected(declaration, output);
  if (!buffer.has_contents()) fail(declaration.value->where, "an expected buffer needs 'fill', 'values' or 'file'");
  return add(Role::in, "expected " + output.name, buffer);
}

std::vector<Output> Slots::outputs(bool with_scratch) const {
  std::vector<Output> outputs;
  for (const Output& own : own_) {
    if (with_scratch || work_.recipe.slots[own.slot].role != Role::scratch) outputs.push_back(own);
  }
  return outputs;
}

std::optional<std::uint32_t> Slots::find_own(const std::string& name, std::size_t among) const {
  for (const Output& own : std::span(own_).first(among)) {
    if (own.name == name) return own.slot;
  }
  return std::nullopt;
}

std::uint32_t Slots::find_or_add(Role role, const std::string& name, const Buffer& buffer) {
  for (const std::uint32_t index : shared_) {
    if (work_.recipe.slots[index].role == role && work_.recipe.slots[index].name == name) return index;
  }
  return shared_.emplace_back(add(role, name, buffer));
}

std::uint32_t Slots::add(Role role, const std::string& name, const Buffer& buffer) {
  ipc::Slot slot{name, role, buffer.type, buffer.count};
  if (role != Role::in) {
    slot.mapped = buffer.mapped;
    const auto* value = std::get_if<std::shared_ptr<const BufferValue>>(&buffer.source);
    if (value != nullptr && (*value)->fill.kind == ipc::Fill::Kind::constant) {
      slot.start = InitialContents::constant;
      slot.constant = (*value)->fill.constant;
    } else if (!buffer.has_contents()) {
      slot.start = InitialContents::poison;
    }
  }
  work_.sources.push_back(slot.start == InitialContents::source ? buffer.source : BufferSource());
  work_.recipe.slots.push_back(std::move(slot));
  return static_cast<std::uint32_t>(work_.sources.size() - 1);
}

}  // namespace bulkhead::config
