#include "supervisor/serving/server.hpp"

#include <fmt/core.h>
#include <sys/epoll.h>
#include <unistd.h>

#include <array>

#include "support/text.hpp"

namespace bulkhead::serving {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kMostClients = 256;
// Any other epoll token is a client's id.
constexpr std::uint64_t kListenerToken = 0;
constexpr std::uint64_t kInputToken = UINT64_MAX;

/// How long the loop spins after a request or a result. Waking from sleep takes longer than a small job does, but
/// spinning pays only if the client and a worker have cores of their own.
Duration spin_time() { return os::usable_cores() >= 4 ? 200us : 0us; }

std::uint32_t lanes_of(const scheduling::Layout& layout) { return layout.lanes * layout.devices.size(); }

}  // namespace

Server::Server(ListeningSocket& listener, processes::Reactor& reactor, const scheduling::Layout& layout, bool until_eof)
    : listener_(listener),
      poller_(os::checked(::epoll_create1(EPOLL_CLOEXEC), "cannot watch sockets")),
      spin_(spin_time()),
      state_{.working_folder = std::filesystem::current_path(), .lanes = lanes_of(layout)},
      source_(lanes_of(layout)) {
  for (const scheduling::DeviceSpec& device : layout.devices) state_.devices.push_back(device.name);
  if (!watch(EPOLL_CTL_ADD, listener.fd(), kListenerToken, EPOLLIN)) os::throw_errno("cannot watch the socket");
  // epoll cannot watch a regular file, so such a standard input counts as already closed.
  closing_ = until_eof && !watch(EPOLL_CTL_ADD, STDIN_FILENO, kInputToken, EPOLLIN);
  reactor.watch(poller_.get());
}

void Server::open(engine::Recorder& recorder) {
  recorder_ = &recorder;
  state_.run_folder = std::filesystem::absolute(recorder.folder());
}

bool Server::watch(int operation, int fd, std::uint64_t token, std::uint32_t events) {
  epoll_event event{events, {.u64 = token}};
  return ::epoll_ctl(poller_.get(), operation, fd, &event) == 0;
}

void Server::before_step(scheduling::Scheduler& scheduler, const engine::Executor& /*executor*/) {
  std::array<epoll_event, 64> events;
  const int count = ::epoll_wait(poller_.get(), events.data(), events.size(), 0);
  for (const epoll_event& event : std::span(events).first(std::max(count, 0))) {
    const std::uint64_t token = event.data.u64;
    if (token == kListenerToken) {
      accept_client();
    } else if (token == kInputToken) {
      read_standard_input();
    } else if (Client& client = clients_.at(token).client; (event.events & (EPOLLHUP | EPOLLERR)) != 0) {
      disconnect(token, client, scheduler);
    } else {
      if ((event.events & EPOLLIN) != 0) client.connection()->note_readable();
      active_ = true;
    }
  }
  if (closing_) close(scheduler);
  for (auto& [id, slot] : clients_) active_ |= slot.client.read_requests(scheduler);
}

void Server::accept_client() {
  std::optional<os::Descriptor> socket = listener_.accept();
  if (!socket) return;
  const Owner id = last_client_ + 1;
  if (clients_.size() >= kMostClients || !is_within_client_limit(socket->get()) ||
      !watch(EPOLL_CTL_ADD, socket->get(), id, EPOLLIN)) {
    Connection refused(std::move(*socket));
    append_error_reply(refused.outbox(), 0, "SERVER_FULL", "the server has 256 clients, or too many open files");
    refused.flush();
    return;
  }
  clients_.emplace(++last_client_, ClientSlot{Client(id, std::move(*socket), state_, source_), EPOLLIN});
}

void Server::read_standard_input() {
  std::array<char, 4096> ignored;
  const ssize_t count = ::read(STDIN_FILENO, ignored.data(), ignored.size());
  closing_ |= count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR);
}

void Server::close(scheduling::Scheduler& scheduler) {
  watch(EPOLL_CTL_DEL, STDIN_FILENO, 0, 0);
  watch(EPOLL_CTL_DEL, listener_.fd(), 0, 0);
  for (auto& [id, slot] : clients_) disconnect(id, slot.client, scheduler);
  source_.close();
}

void Server::disconnect(Owner id, Client& client, scheduling::Scheduler& scheduler) {
  if (client.connection() == nullptr) return;
  // Closing is not enough while a child that has yet to exec shares the descriptor.
  watch(EPOLL_CTL_DEL, client.connection()->fd(), 0, 0);
  active_ = true;
  if (const std::uint64_t unanswered = client.disconnect(scheduler); unanswered > 0) {
    recorder_->log().info(fmt::format("client {} left with {} unanswered", id, support::counted(unanswered, "job")));
  }
}

bool Server::deliver() {
  const std::vector<Result> results = std::exchange(finished_, {});
  for (const Result& result : results) {
    clients_.at(result.job.owner).client.answer(*source_.answer(result.job.index), result);
  }
  for (auto& [id, slot] : clients_) slot.client.flush();
  return !results.empty();
}

std::optional<scheduling::Time> Server::after_step(scheduling::Scheduler& scheduler,
                                                   const engine::Executor& /*executor*/, scheduling::Time now) {
  active_ |= deliver();
  for (auto entry = clients_.begin(); entry != clients_.end();) {
    auto& [id, slot] = *entry;
    update_client(id, slot, scheduler);
    if (slot.client.gone()) scheduler.forget(id);
    entry = slot.client.gone() ? clients_.erase(entry) : std::next(entry);
  }
  for (scheduling::SharedBuffer* buffer : std::exchange(state_.to_release, {})) {
    scheduler.release(*buffer);
    active_ = true;
  }
  // Any activity may have made room for lines that are already buffered, or queued work for workers, so turn again.
  if (std::exchange(active_, false)) spin_until_ = now + spin_;
  return now <= spin_until_ ? std::optional(now) : std::nullopt;
}

void Server::update_client(Owner id, ClientSlot& slot, scheduling::Scheduler& scheduler) {
  Client& client = slot.client;
  const Connection* connection = client.connection();
  if (connection == nullptr) return;
  if (connection->broken() || client.finished()) return disconnect(id, client, scheduler);
  const std::uint32_t watched_events =
      (client.has_room() && !connection->ended() ? EPOLLIN : 0U) | (connection->unsent() > 0 ? EPOLLOUT : 0U);
  if (std::exchange(slot.watched_events, watched_events) == watched_events) return;
  watch(EPOLL_CTL_MOD, connection->fd(), id, watched_events);
  active_ = true;
}

}  // namespace bulkhead::serving
