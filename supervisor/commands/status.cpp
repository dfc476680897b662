#include <sys/ioctl.h>

#include <memory>

#include "supervisor/commands/folder_commands.hpp"
#include "supervisor/console/print.hpp"
#include "supervisor/reports/status_view.hpp"
#include "support/os/environment.hpp"
#include "support/os/files.hpp"
#include "support/os/threads.hpp"

namespace bulkhead::commands {
namespace {

constexpr timespec kRedrawPause{.tv_nsec = 250'000'000};
constexpr int kPausesPerPrint = 8;

/// Returns nothing for a pipe, or for a terminal that cannot be redrawn.
std::optional<reports::Size> terminal_size(int fd) {
  winsize size{};
  if (::ioctl(fd, TIOCGWINSZ, &size) != 0 || os::environment("TERM") == "dumb") return std::nullopt;
  if (size.ws_col < 2 || size.ws_row == 0) return reports::Size{79, 24};
  return reports::Size{size.ws_col - 1U, size.ws_row};  // Writing in the last column makes some terminals wrap.
}

/// The terminal's alternate screen, with the cursor hidden and line wrapping off.
class AlternateScreen {
 public:
  explicit AlternateScreen(int fd) : fd_(fd) { os::write_stream(fd_, "\x1b[?1049h\x1b[?25l\x1b[?7l"); }
  AlternateScreen(const AlternateScreen&) = delete;
  ~AlternateScreen() { os::write_stream(fd_, "\x1b[?7h\x1b[?25h\x1b[?1049l"); }

  void draw(const std::vector<std::string>& lines) const {
    std::string frame = "\x1b[H";
    for (const std::string& line : lines) frame += line + (&line == &lines.back() ? "\x1b[J" : "\x1b[K\n");
    console::print(frame, fd_, "standard output");
  }

 private:
  int fd_;
};

void print(reports::StatusView& view, int fd, std::string_view after) {
  const std::size_t columns = terminal_size(fd).value_or(reports::Size()).columns;
  std::string text;
  for (const std::string& line : view.lines({.columns = columns})) text += line + '\n';
  console::print(text.append(after), fd, "standard output");
}

int watch(reports::StatusView& view, int fd) {
  // These are taken only between redraws, so that the screen is always restored before the program ends or stops.
  const sigset_t signals = os::signal_set({SIGINT, SIGTERM, SIGTSTP, SIGWINCH});
  const os::BlockedSignals blocked(signals);
  std::unique_ptr<AlternateScreen> screen;
  for (int count = 0; view.running(); ++count) {
    if (const std::optional<reports::Size> size = terminal_size(fd)) {
      if (!screen) screen = std::make_unique<AlternateScreen>(fd);
      screen->draw(view.lines(*size));
    } else if (count % kPausesPerPrint == 0) {
      print(view, fd, "\n");
    }
    const int signal = ::sigtimedwait(&signals, nullptr, &kRedrawPause);
    if (signal == SIGINT || signal == SIGTERM) return 128 + signal;
    if (signal == SIGTSTP) {
      screen.reset();
      ::raise(SIGSTOP);
    }
    view.refresh();
  }
  return 0;
}

}  // namespace

int show_status(const StatusOptions& options, Streams streams) {
  return catch_errors(streams, [&] {
    reports::StatusView view(
        reports::RunView(options.run, options.watch ? reports::kStartTimeout : std::chrono::seconds()));
    view.refresh();
    const int status = options.watch ? watch(view, streams.output) : 0;
    print(view, streams.output, "");
    return status;
  });
}

}  // namespace bulkhead::commands
