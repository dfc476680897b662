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
// Every other token is a client's id.
constexpr std::uint64_t kListenerToken = 0;
constexpr std::uint64_t kInputToken = UINT64_MAX;

/// How long the loop goes on turning after a line or a result. Waking from sleep takes longer than a small job does,
/// but spinning pays only if the client and a worker have cores of their own.
Duration spin_for_this_machine() { return os::usable_cores() >= 4 ? 200us : 0us; }

std::uint32_t lanes_of(const scheduling::Layout& layout) { return layout.lanes * layout.devices.size(); }

}  // namespace

Server::Server(Listener& listener, processes::Reactor& reactor, const scheduling::Layout& layout, bool until_eof)
    : listener_(listener),
      poller_(os::checked(::epoll_create1(EPOLL_CLOEXEC), "cannot watch sockets")),
      spin_(spin_for_this_machine()),
      server_{.working_folder = std::filesystem::current_path(), .lanes = lanes_of(layout)},
      source_(lanes_of(layout)) {
  for (const scheduling::DeviceSpec& device : layout.devices) server_.devices.push_back(device.name);
  if (!watch(EPOLL_CTL_ADD, listener.fd(), kListenerToken, EPOLLIN)) os::throw_errno("cannot watch the socket");
  // A file, which cannot be watched, is as good as ended.
  closing_ = until_eof && !watch(EPOLL_CTL_ADD, STDIN_FILENO, kInputToken, EPOLLIN);
  reactor.watch(poller_.get());
}

void Server::open(engine::Recorder& recorder) {
  recorder_ = &recorder;
  server_.run_folder = std::filesystem::absolute(recorder.folder());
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
      admit();
    } else if (token == kInputToken) {
      read_standard_input();
    } else if (Client& client = clients_.at(token).client; (event.events & (EPOLLHUP | EPOLLERR)) != 0) {
      dismiss(token, client, scheduler);
    } else {
      if ((event.events & EPOLLIN) != 0) client.connection()->note_readable();
      stirred_ = true;
    }
  }
  if (closing_) close(scheduler);
  for (auto& [id, slot] : clients_) stirred_ |= slot.client.listen(scheduler);
}

void Server::admit() {
  std::optional<os::Descriptor> socket = listener_.accept();
  if (!socket) return;
  const Owner id = last_client_ + 1;
  if (clients_.size() >= kMostClients || !can_spare(socket->get()) ||
      !watch(EPOLL_CTL_ADD, socket->get(), id, EPOLLIN)) {
    Connection refused(std::move(*socket));
    append_refusal(refused.outbox(), 0, "SERVER_FULL", "the server is at its limit of 256 clients, or of open files");
    refused.flush();
    return;
  }
  clients_.emplace(++last_client_, ClientSlot{Client(id, std::move(*socket), server_, source_), EPOLLIN});
}

void Server::read_standard_input() {
  std::array<char, 4096> ignored;
  const ssize_t count = ::read(STDIN_FILENO, ignored.data(), ignored.size());
  closing_ |= count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR);
}

void Server::close(scheduling::Scheduler& scheduler) {
  watch(EPOLL_CTL_DEL, STDIN_FILENO, 0, 0);
  watch(EPOLL_CTL_DEL, listener_.fd(), 0, 0);
  for (auto& [id, slot] : clients_) dismiss(id, slot.client, scheduler);
  source_.close();
}

void Server::dismiss(Owner id, Client& client, scheduling::Scheduler& scheduler) {
  if (client.connection() == nullptr) return;
  // Closing is not enough while a child that has yet to exec shares the descriptor.
  watch(EPOLL_CTL_DEL, client.connection()->fd(), 0, 0);
  stirred_ = true;
  if (const std::uint64_t unanswered = client.dismiss(scheduler); unanswered > 0) {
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

std::optional<scheduling::Time> Server::after_step(scheduling::Scheduler& scheduler, const engine::Executor& /*crew*/,
                                                   scheduling::Time now) {
  stirred_ |= deliver();
  for (auto place = clients_.begin(); place != clients_.end();) {
    auto& [id, slot] = *place;
    tend(id, slot, scheduler);
    if (slot.client.gone()) scheduler.forget(id);
    place = slot.client.gone() ? clients_.erase(place) : std::next(place);
  }
  for (scheduling::SharedBuffer* item : std::exchange(server_.let_go, {})) {
    scheduler.release(*item);
    stirred_ = true;
  }
  // Whatever stirred may have made room for lines that have been read already, or left orders for workers.
  if (std::exchange(stirred_, false)) awake_until_ = now + spin_;
  return now <= awake_until_ ? std::optional(now) : std::nullopt;
}

void Server::tend(Owner id, ClientSlot& slot, scheduling::Scheduler& scheduler) {
  Client& client = slot.client;
  const Connection* connection = client.connection();
  if (connection == nullptr) return;
  if (connection->broken() || client.satisfied()) return dismiss(id, client, scheduler);
  const std::uint32_t interest =
      (client.has_room() && !connection->ended() ? EPOLLIN : 0U) | (connection->unsent() > 0 ? EPOLLOUT : 0U);
  if (std::exchange(slot.interest, interest) == interest) return;
  watch(EPOLL_CTL_MOD, connection->fd(), id, interest);
  stirred_ = true;
}

}  // namespace bulkhead::serving
