#include "worker/arguments.hpp"

#include <fmt/core.h>

#include <cstring>

#include "support/text.hpp"
#include "worker/errors.hpp"

namespace bulkhead::worker {
namespace {

using support::ParameterClass;

/// An integer may stand for a pointer, as `u64: 0` does, and a buffer for a 64-bit integer.
bool fits(ipc::ArgKind kind, ParameterClass parameter) {
  if (kind == ipc::ArgKind::structure || parameter == ParameterClass::unknown) return true;
  return (kind == ipc::ArgKind::floating) == (parameter == ParameterClass::floating);
}

std::string describe(const ipc::Arg& arg) {
  switch (arg.kind) {
    case ipc::ArgKind::integer: return fmt::format("an integer of {} bytes", arg.bytes.size());
    case ipc::ArgKind::floating: return fmt::format("a floating-point number of {} bytes", arg.bytes.size());
    case ipc::ArgKind::structure: return fmt::format("a struct of {} bytes", arg.bytes.size());
    case ipc::ArgKind::buffer: break;
  }
  return "a buffer";
}

std::string describe(const Parameter& parameter) {
  switch (parameter.kind) {
    case ParameterClass::integer: return fmt::format("an integer of {} bytes", parameter.size);
    case ParameterClass::floating: return fmt::format("a floating-point number of {} bytes", parameter.size);
    case ParameterClass::pointer: return "a pointer";
    case ParameterClass::unknown: break;
  }
  return fmt::format("{} bytes", parameter.size);
}

[[noreturn]] void refuse_shape(const std::string& message) {
  throw TaskRefused(TaskRefused::Kind::launch, "BAD_LAUNCH_SHAPE", message);
}

std::string text_of(ipc::Dim3 size) { return fmt::format("[{}, {}, {}]", size.x, size.y, size.z); }

void check_limit(const char* what, ipc::Dim3 size, ipc::Dim3 limit) {
  if (size.x > limit.x || size.y > limit.y || size.z > limit.z) {
    refuse_shape(fmt::format("a {} of {} is past the limit of {}", what, text_of(size), text_of(limit)));
  }
}

}  // namespace

void check_arguments(const ipc::Step& step, const std::vector<Parameter>& parameters) {
  if (step.args.size() != parameters.size()) {
    throw TaskRefused(TaskRefused::Kind::launch, "BAD_ARGUMENTS",
                      fmt::format("{} takes {}, but args has {}", step.entry,
                                  support::counted(parameters.size(), "argument"), step.args.size()));
  }
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const ipc::Arg& arg = step.args[i];
    if (arg.bytes.size() == parameters[i].size && fits(arg.kind, parameters[i].kind)) continue;
    throw TaskRefused(TaskRefused::Kind::launch, "BAD_ARGUMENTS",
                      fmt::format("argument {} is {}, but {} takes {} there", i + 1, describe(arg), step.entry,
                                  describe(parameters[i])));
  }
}

void check_shape(const ipc::Step& step) {
  if (step.kind != ipc::EntryKind::kernel) return;
  check_limit("block", step.block, {1024, 1024, 64});
  check_limit("grid", step.grid, {0x7fffffff, 65535, 65535});
  if (const std::uint32_t threads = step.block.x * step.block.y * step.block.z; threads > 1024) {
    refuse_shape(fmt::format("a block of {} has {} threads, past the limit of 1024", text_of(step.block), threads));
  }
  if (const auto& cluster = step.cluster;
      cluster && (step.grid.x % cluster->x != 0 || step.grid.y % cluster->y != 0 || step.grid.z % cluster->z != 0)) {
    refuse_shape(
        fmt::format("a grid of {} is not a whole number of clusters of {}", text_of(step.grid), text_of(*cluster)));
  }
}

void** Arguments::lay_out(const ipc::Step& step, std::span<const Buffer> buffers) {
  const auto lines_of = [](const ipc::Arg& arg) { return arg.bytes.size() / sizeof(Line) + 1; };
  std::size_t lines = 0;
  for (const ipc::Arg& arg : step.args) lines += lines_of(arg);
  if (storage_.size() < lines) storage_.resize(lines);

  pointers_.clear();
  Line* next = storage_.data();
  for (const ipc::Arg& arg : step.args) {
    auto* bytes = reinterpret_cast<std::byte*>(next);
    std::memcpy(bytes, arg.bytes.data(), arg.bytes.size());
    for (const ipc::Pointer& pointer : arg.pointers) {
      std::memcpy(bytes + pointer.offset, &buffers[pointer.slot].address, sizeof(Address));
    }
    pointers_.push_back(bytes);
    next += lines_of(arg);
  }
  return pointers_.data();
}

}  // namespace bulkhead::worker
