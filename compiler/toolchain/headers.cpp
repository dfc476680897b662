#include "compiler/toolchain/headers.hpp"

#include <algorithm>
#include <map>

#include "compiler/toolchain/files.hpp"
#include "compiler/toolchain/inputs.hpp"
#include "compiler/toolchain/options.hpp"

namespace bulkhead::compiler {

OwnHeaders own_headers(std::span<const ipc::ModuleSpec> specs) {
  OwnHeaders found;
  // Sources that search the same folders share a scan, so that a large library is read once.
  std::map<Strings, InputScan> scans;
  for (const ipc::ModuleSpec& spec : specs) {
    const bool is_text = spec.kind == ipc::SourceKind::cuda_text;
    const std::string folder = is_text ? spec.folder : folder_of(spec.source);
    Options options = options_of(spec);
    const auto is_path = [](const std::string& library) { return library.starts_with('/'); };
    found.complete &= options.library_folders.empty() && std::ranges::none_of(options.libraries, is_path);
    options.include.push_back(folder);
    InputScan& scan = scans.try_emplace(options.include, options.include).first->second;
    scan.add_text(is_text ? spec.source : read_if_there(spec.source).value_or(""), folder);
    for (const std::string& header : options.forced_includes) scan.add_text("#include \"" + header + "\"", folder);
  }
  for (const auto& [folders, scan] : scans) {
    for (std::string& header : scan.headers()) found.paths.insert(std::move(header));
    found.complete &= !scan.saw_macro_include();
  }
  return found;
}

}  // namespace bulkhead::compiler
