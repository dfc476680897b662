#include "compiler/common/workspace.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <cstring>

#include "compiler/common/compile_error.hpp"
#include "compiler/toolchain/files.hpp"
#include "support/os/descriptor.hpp"
#include "support/os/files.hpp"
#include "support/os/spawn.hpp"
#include "support/text.hpp"

namespace bulkhead::compiler {
namespace {

/// A quoted #include looks beside the including file first, and "../x.h" must not reach outside the scratch folder.
constexpr std::string_view kUnitPath = "u/u/u/u/u/u/u/u/bulkhead_unit.cu";
constexpr std::uint64_t kMostOutputBytes = 1 << 20;

std::string neighbourhood(const ipc::ModuleSpec& spec) {
  if (spec.kind == ipc::SourceKind::builtin) return "";
  return spec.kind == ipc::SourceKind::cuda_file ? folder_of(spec.source) : spec.folder;
}

/// The name reaches PTX as a string, in which ptxas accepts no escaped quote.
std::string shown_name(const ipc::ModuleSpec& spec) {
  if (spec.kind != ipc::SourceKind::cuda_file) return spec.kind == ipc::SourceKind::builtin ? "<builtin>" : "<code>";
  std::string name = spec.source;
  std::replace_if(
      name.begin(), name.end(), [](unsigned char c) { return c < ' ' || c == '"' || c == '\\'; }, '\'');
  return name;
}

/// Early enough for file systems that keep times in whole seconds.
std::int64_t cautious_now_ns() {
  const auto time = std::chrono::system_clock::now() - std::chrono::seconds(1);
  return std::chrono::nanoseconds(time.time_since_epoch()).count();
}

}  // namespace

Workspace::Workspace(const ipc::CompileRequest& request, std::string text, Toolchain toolchain, std::string scratch)
    : request_(request),
      text_(std::move(text)),
      toolchain_(std::move(toolchain)),
      scratch_(std::move(scratch)),
      options_(options_of(request.spec)),
      folder_(neighbourhood(request.spec)),
      start_ns_(cautious_now_ns()),
      first_scan_(scan_sources({})) {
  Strings folders = options_.include;
  folders.push_back(folder_);
  for (const std::string& header : options_.forced_includes) folders.push_back(folder_of(header));
  for (const std::string& folder : folders) {
    if (support::is_plain_path(folder) || links_.contains(folder)) continue;
    const std::string link = path(fmt::format("folder{}_", links_.size()));
    if (symlink(folder.c_str(), link.c_str()) != 0) os::throw_errno("cannot make the link " + link);
    links_[folder] = link;
  }
}

std::string Workspace::plain(const std::string& folder) const {
  const auto link = links_.find(folder);
  return link == links_.end() ? folder : link->second;
}

std::string Workspace::source_folder() const { return folder_.empty() ? folder_of(path(kUnitPath)) : plain(folder_); }

Strings Workspace::include_flags() const {
  Strings flags;
  for (const std::string& folder : options_.include) flags.push_back("-I" + plain(folder));
  return flags;
}

std::string Workspace::with_users_paths(std::string text) const {
  for (const auto& [folder, link] : links_) text = replace_all(std::move(text), link, folder);
  return text;
}

std::string Workspace::compose(std::string_view head, std::string_view tail) const {
  std::string unit = fmt::format("{}\n#line 1 \"<defines>\"\n", head);
  for (const ipc::Define& define : options_.defines) {
    // The empty line ends a value that ends in a backslash.
    unit += fmt::format("#define {}\n\n", join(split(define.name + " " + define.value, "\r\n"), " "));
  }
  for (const std::string& header : options_.forced_includes) {
    const bool absolute = header.starts_with('/');
    unit += fmt::format("#include \"{}\"\n",
                        absolute ? plain(folder_of(header)) + header.substr(header.rfind('/')) : header);
  }
  unit += fmt::format("#line 1 \"{}\"\n{}\n", shown_name(spec()), text_);
  if (!tail.empty()) unit += fmt::format("\n#line 1 \"{}\"\n{}\n", kTailName, tail);
  return unit;
}

std::string Workspace::write_unit(std::string_view head, std::string_view tail) const {
  write_file(path(kUnitPath), compose(head, tail));
  return path(kUnitPath);
}

Declarations Workspace::declarations() const {
  Declarations all = declarations_in(tokenize(text_));
  for (const std::string& header : first_scan_.headers()) {
    const std::string text = read_if_there(header).value_or("");
    for (Declaration& declaration : declarations_in(tokenize(text))) all.push_back(std::move(declaration));
  }
  return all;
}

CommandResult Workspace::run(const Strings& command) const {
  const os::Descriptor output = os::checked(open(path("output").c_str(), O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600),
                                            "cannot make a file for the compiler's text");
  const auto [pid, error] = os::spawn({command, {os::kDevNull, output.get(), output.get()}});
  if (error) throw CompileError(kNoCompiler, fmt::format("cannot start {}: {}", command.front(), error.message()));
  const int status = os::wait_for(pid);
  const std::string text = os::read_whole(output.get(), kMostOutputBytes);
  if (WIFSIGNALED(status)) {
    throw CompileError(kCompilerCrashed,
                       fmt::format("{} died ({})\n{}", command.front(), strsignal(WTERMSIG(status)), text));
  }
  return {status == 0, with_users_paths(replace_all(text, path(kUnitPath), shown_name(spec())))};
}

InputScan Workspace::scan_sources(const Strings& more_folders) const {
  Strings folders = options_.include;
  if (!folder_.empty()) folders.push_back(folder_);
  for (const std::string& folder : split(os::environment("CPATH") + ":" + os::environment("CPLUS_INCLUDE_PATH"), ":")) {
    folders.push_back(path_from(spec().folder, folder));
  }
  append(folders, more_folders);
  InputScan scan(folders);
  scan.add_text(text_, folder_);
  for (const std::string& header : options_.forced_includes) scan.add_text("#include \"" + header + "\"", folder_);
  // Code that is linked in, and files of further options, shape the module as much as a header does.
  for (const std::string& library : options_.libraries) {
    if (library.starts_with('/') && !contains(library, ".so")) scan.add_binary(library);
    for (const std::string& folder : options_.library_folders) {
      scan.add_binary(folder + "/" + (library.starts_with(':') ? library.substr(1) : "lib" + library + ".a"));
    }
  }
  for (const std::string& flag : options_.flags) {
    const std::string file = path_from(spec().folder, flag.substr(flag.find('=') + 1));
    if (os::is_file(file)) scan.add_binary(file);
  }
  return scan;
}

void Workspace::record_inputs(BuiltModule& built) const {
  // NVRTC cannot list the headers that it read, so for it the scan goes on into the toolkit's.
  const auto listed = read_if_there(path("dependencies"));
  InputScan scan = scan_sources(listed ? Strings{"/usr/local/include"} : toolchain_.cuda_include);
  for (const std::string& dependency : parse_dependencies(listed.value_or(""))) {
    const std::string header = path_from(spec().folder, with_users_paths(dependency));
    // Names from #line are listed too, and the source is part of the key already.
    if (!header.starts_with(scratch_) && header != spec().source && os::is_file(header)) scan.add_reported(header);
  }
  built.inputs = scan.inputs();
  built.reusable = scan.unchanged_since(first_scan_, start_ns_) && (listed || !first_scan_.saw_macro_include());
}

}  // namespace bulkhead::compiler
