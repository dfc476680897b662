#include "compiler/toolchain/options.hpp"

#include "compiler/toolchain/files.hpp"
#include "support/os/files.hpp"
#include "support/text.hpp"

namespace bulkhead::compiler {
namespace {

/// Their values may hold spaces.
const Words kTakeText = {"-D", "-I", "-L", "-include", "-isystem", "--include-path"};

/// People write an option and its value as one item, "-Xptxas -v", as often as two.
Strings words_of(const Strings& flags) {
  Strings words;
  for (const std::string& flag : flags) {
    const std::size_t space = flag.find(' ');
    const bool is_text = starts_with_any(flag, kTakeText) && !contains(flag, " -");
    if (flag.starts_with('-') && !is_text) {
      append(words, split(flag, " "));
    } else if (space != std::string::npos && is_one_of(flag.substr(0, space), kTakeText)) {
      append(words, {flag.substr(0, space), flag.substr(space + 1)});
    } else {
      words.push_back(flag);
    }
  }
  return words;
}

class FlagReader {
 public:
  explicit FlagReader(const Strings& flags) : words_(words_of(flags)) {}

  [[nodiscard]] bool done() const { return next_ == words_.size(); }
  std::string take() { return words_[next_++]; }

  /// Takes `NAME VALUE`, `NAME=VALUE` or, for a one-letter name, `NAMEVALUE`.
  bool take_option(Words names, std::string& value) {
    const std::string& word = words_[next_];
    for (const std::string_view name : names) {
      if (word == name && next_ + 1 < words_.size()) {
        ++next_;
        value = take();
        return true;
      }
      const bool has_equals = word.starts_with(std::string(name) + "=");
      if (has_equals || (name.size() == 2 && word.size() > 2 && word.starts_with(name))) {
        value = take().substr(name.size() + (has_equals ? 1 : 0));
        return true;
      }
    }
    return false;
  }

 private:
  Strings words_;
  std::size_t next_ = 0;
};

/// Macros that configure the standard and CUDA headers must come before those, and so on the command line.
void add_define(Options& options, const ipc::Define& define) {
  const bool configures_headers = starts_with_any(define.name, {"NDEBUG", "_", "CUDA_"});
  if (configures_headers && support::is_plain_path(define.name + define.value)) {
    options.flags.push_back("-D" + define.name + "=" + define.value);
  } else {
    options.defines.push_back(define);
  }
}

void add_library(Options& options, const std::string& folder, const std::string& library) {
  const bool is_path = contains_any(library, {"/", ".so"}) || library.ends_with(".a") || library.ends_with(".o");
  if (library.starts_with("-L")) {
    options.library_folders.push_back(path_from(folder, library.substr(2)));
  } else if (library.starts_with("-l")) {
    options.libraries.push_back(library.substr(2));
  } else if (is_path && (contains(library, "/") || os::is_file(path_from(folder, library)))) {
    options.libraries.push_back(path_from(folder, library));
  } else {
    options.libraries.push_back(is_path ? ":" + library : library);
  }
}

void add_other_flag(Options& options, const std::string& folder, const std::string& flag) {
  // Line info is always on, and NVRTC refuses an option that is given twice.
  if (is_one_of(flag, {"-lineinfo", "--generate-line-info", ""})) return;
  if (flag.starts_with("-l") && flag != "-lto") {
    add_library(options, folder, flag);
  } else {
    options.flags.push_back(flag);
  }
}

void read_flag(FlagReader& reader, const std::string& folder, Options& options) {
  std::string value;
  if (reader.take_option({"-D", "--define-macro"}, value)) {
    const std::size_t equals = value.find('=');
    add_define(options, {value.substr(0, equals), equals == std::string::npos ? "1" : value.substr(equals + 1)});
  } else if (reader.take_option({"-I", "--include-path", "-isystem", "--system-include"}, value)) {
    options.include.push_back(path_from(folder, value));
  } else if (reader.take_option({"-include", "--pre-include"}, value)) {
    options.forced_includes.push_back(os::is_file(path_from(folder, value)) ? path_from(folder, value) : value);
  } else if (reader.take_option({"-Xcompiler", "--compiler-options"}, value)) {
    append(options.host_flags, split(value, ", "));
  } else if (reader.take_option({"-Xlinker", "--linker-options"}, value)) {
    append(options.linker_flags, split(value, ","));
  } else if (reader.take_option({"-L", "--library-path"}, value)) {
    options.library_folders.push_back(path_from(folder, value));
  } else if (reader.take_option({"-std", "--std"}, value)) {
    options.flags.front() = "-std=" + value;
  } else if (reader.take_option({"-arch", "--gpu-architecture", "-code", "--gpu-code", "-gencode", "--generate-code",
                                 "-rdc", "--relocatable-device-code"},
                                value)) {
    // The target is always the device's own, and a module is always one whole program.
  } else {
    add_other_flag(options, folder, reader.take());
  }
}

}  // namespace

Options options_of(const ipc::ModuleSpec& spec) {
  Options options;
  options.flags = {"-std=c++17"};
  options.include = spec.include;
  for (const ipc::Define& define : spec.defines) add_define(options, define);
  for (FlagReader reader(spec.flags); !reader.done();) read_flag(reader, spec.folder, options);
  for (const std::string& library : spec.libs) add_library(options, spec.folder, library);
  return options;
}

}  // namespace bulkhead::compiler
