#include <sys/ioctl.h>

#include <csignal>
#include <memory>

#include "supervisor/commands/folder_commands.hpp"
#include "supervisor/console/print.hpp"
#include "supervisor/reports/status_view.hpp"
#include "support/os/environment.hpp"
#include "support/os/files.hpp"

namespace bulkhead::commands {
namespace {

constexpr std::chrono::milliseconds kRedrawPause{250};
constexpr int kPausesPerPrint = 8;

/// Returns nothing for a pipe, or for a terminal that cannot be redrawn.
std::optional<reports::Size> terminal_size(int fd) {
  winsize size{};
  if (::ioctl(fd, TIOCGWINSZ, &size) != 0 || os::environment("TERM") == "dumb") return std::nullopt;
  if (size.ws_col < 2 || size.ws_row == 0) return reports::Size{79, 24};
  return reports::Size{size.ws_col - 1U, size.ws_row};  // Writing in the last column makes some terminals wrap.
}

/// Blocks signals except during `wait`, so that the screen is always restored before the program ends or stops.
class SignalWaiter {
 public:
  SignalWaiter() {
    ::sigemptyset(&signals_);
    for (const int signal : {SIGINT, SIGTERM, SIGTSTP, SIGWINCH}) ::sigaddset(&signals_, signal);
    ::pthread_sigmask(SIG_BLOCK, &signals_, &before_);
  }
  SignalWaiter(const SignalWaiter&) = delete;
  ~SignalWaiter() { ::pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

  /// Sleeps until the next redraw. Returns the signal that ended the sleep early, or -1.
  [[nodiscard]] int wait() const {
    const timespec pause{.tv_nsec = std::chrono::nanoseconds(kRedrawPause).count()};
    return ::sigtimedwait(&signals_, nullptr, &pause);
  }

 private:
  sigset_t signals_{};
  sigset_t before_{};
};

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
  const SignalWaiter waiter;
  std::unique_ptr<AlternateScreen> screen;
  for (int count = 0; view.running(); ++count) {
    if (const std::optional<reports::Size> size = terminal_size(fd)) {
      if (!screen) screen = std::make_unique<AlternateScreen>(fd);
      screen->draw(view.lines(*size));
    } else if (count % kPausesPerPrint == 0) {
      print(view, fd, "\n");
    }
    const int signal = waiter.wait();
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
