#include "supervisor/config/buffer_finder.hpp"

namespace bulkhead::config {

void BufferFinder::switch_to(const Layers& declarations, Instance job) {
  declarations_ = declarations;
  job_ = job;
}

Buffer BufferFinder::named(const std::string& name, Location where) {
  if (const Pair* pair = declarations_.find(name)) {
    return scope_.remember(declared_[pair],
                           [&] { return read_declaration(scope_, inputs_, *pair->value, name, nullptr); });
  }
  std::optional<Buffer> produced = catalog_.find_buffer(name, job_, scope_, where);
  if (produced) return std::move(*produced);
  const Buffer* outside = inputs_.context() != nullptr ? inputs_.context()->find_buffer(name) : nullptr;
  if (outside == nullptr) fail_unknown(name, where);
  return *outside;
}

Buffer BufferFinder::expected(const Pair& declaration, const Output& output) {
  Expected& kept = expected_[&declaration];
  if (kept.output.name != output.name || kept.output.type != output.type || kept.output.shape != output.shape) {
    kept = {output};
  }
  return scope_.remember(kept.memo, [&] {
    const Buffer like{output.type, output.shape};
    return read_declaration(scope_, inputs_, *declaration.value, output.name, &like);
  });
}

void BufferFinder::fail_unknown(const std::string& name, Location where) {
  std::string hint = suggestion(name, declarations_.names());
  if (is_npy_path(name)) {
    hint = "; a file needs a declaration, such as {file: " + quote(name) + "}";
  } else if (const std::size_t dot = name.rfind('.'); dot != std::string::npos) {
    hint = ", and " + catalog_.unknown_job(name.substr(0, dot));
  } else if (hint.empty()) {
    hint = "; declare it under 'buffers'";
  }
  fail(where, "there is no buffer " + quote(name) + hint);
}

}  // namespace bulkhead::config
