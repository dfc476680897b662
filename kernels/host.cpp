#include "kernels/host.hpp"

#include <cstring>

#include "kernels/element_checks.hpp"
#include "kernels/series.hpp"

namespace bulkhead::kernels {
namespace {

bool starts_whole_word(std::uint64_t address, std::uint64_t end) { return address % 8 == 0 && end - address >= 8; }

void check_guard(const Check& check, Tally& tally) {
  const std::uint64_t end = check.got + check.bytes;
  for (std::uint64_t at = check.got; at < end;) {
    if (starts_whole_word(at, end) && load(at, 0, 8) == check.pattern) {
      at += 8;
    } else {
      check_guard_byte(check, at++ - check.got, tally);
    }
  }
}

void compare(const Check& check, Tally& tally) {
  const unsigned width = width_of(check.type);
  for (std::uint64_t i = 0; i < check.bytes / width; ++i) {
    check_element(check, check.type, i, load(check.got, i, width), load(check.want, i, width), tally);
  }
}

}  // namespace

void write_on_host(const Write& write) {
  if (write.from != 0) {
    std::memcpy(reinterpret_cast<void*>(write.to), reinterpret_cast<const void*>(write.from), write.bytes);
    return;
  }
  const std::uint64_t end = write.to + write.bytes;
  for (std::uint64_t at = write.to; at < end;) {
    const unsigned width = starts_whole_word(at, end) ? 8 : 1;
    store(at, 0, width, width == 8 ? write.pattern : byte_at(write.pattern, at));
    at += width;
  }
}

void generate_on_host(const Series& series) {
  for (std::uint64_t i = 0; i < series.count; ++i) store(series.to, i, width_of(series.type), element_of(series, i));
}

void check_on_host(const Check& check, ipc::Finding& finding) {
  Tally tally{};
  if (check.kind == Kind::guard) {
    check_guard(check, tally);
  } else if (check.kind == Kind::hash) {
    for (std::uint64_t i = 0; i < check.bytes / width_of(check.type); ++i) hash_element(check, i, tally);
  } else {
    compare(check, tally);
  }
  conclude(check, tally, finding);
}

}  // namespace bulkhead::kernels
