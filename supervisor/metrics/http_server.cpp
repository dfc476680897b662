#include "supervisor/metrics/http_server.hpp"

#include <fmt/core.h>
#include <sys/socket.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/core/flat_static_buffer.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <deque>
#include <thread>

#include "supervisor/metrics/address.hpp"
#include "support/os/descriptor.hpp"
#include "support/os/threads.hpp"
#include "support/text.hpp"

namespace bulkhead::metrics {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using ErrorCode = boost::system::error_code;

// A concrete executor type compiles faster than Asio's type-erased default.
using AsioExecutor = asio::io_context::executor_type;
using Socket = tcp::socket::rebind_executor<AsioExecutor>::other;
using Acceptor = tcp::acceptor::rebind_executor<AsioExecutor>::other;
using Timer = asio::steady_timer::rebind_executor<AsioExecutor>::other;
using Response = http::response<http::string_body>;

constexpr std::size_t kLargestRequest = 8192;
constexpr std::size_t kMostConnections = 32;
constexpr std::chrono::seconds kConnectionTimeout{5};
constexpr std::chrono::milliseconds kPauseAfterError{100};

Response reply(http::status status, std::string body) {
  Response response(status, 11, std::move(body));
  response.set(http::field::content_type, "text/plain; version=0.0.4; charset=utf-8");
  response.set(http::field::allow, "GET, HEAD");
  response.keep_alive(false);
  response.prepare_payload();
  return response;
}

Response page_at(std::string_view target, const Metrics& metrics) {
  const std::string_view path = target.substr(0, target.find('?'));
  if (path == "/metrics") return reply(http::status::ok, metrics.text());
  if (path != "/healthz") return reply(http::status::not_found, "try /metrics or /healthz\n");
  return metrics.healthy() ? reply(http::status::ok, "ok\n")
                           : reply(http::status::service_unavailable, "no lane can work\n");
}

Response answer(const http::request<http::empty_body>& request, const Metrics& metrics) {
  const bool head = request.method() == http::verb::head;
  if (!head && request.method() != http::verb::get)
    return reply(http::status::method_not_allowed, "only GET and HEAD\n");
  Response response = page_at({request.target().data(), request.target().size()}, metrics);
  if (head) response.body().clear();
  return response;
}

/// Answers one request. Its pending read or write keeps it alive.
class HttpConnection : public std::enable_shared_from_this<HttpConnection> {
 public:
  HttpConnection(Socket socket, const Metrics& metrics)
      : socket_(std::move(socket)), timer_(socket_.get_executor(), kConnectionTimeout), metrics_(metrics) {}

  void start() {
    timer_.async_wait([weak = weak_from_this()](ErrorCode /*error*/) {
      if (const auto self = weak.lock()) self->close();
    });
    http::async_read_header(
        socket_, buffer_, parser_,
        [self = shared_from_this()](ErrorCode error, std::size_t /*bytes*/) { self->respond(error); });
  }

  void close() {
    ErrorCode ignored;
    socket_.close(ignored);
  }

 private:
  void respond(ErrorCode error) {
    if (error == http::error::header_limit || error == http::error::buffer_overflow) {
      response_ = reply(http::status::request_header_fields_too_large, "the request is too large\n");
    } else {
      response_ = error ? reply(http::status::bad_request, "not an HTTP request\n") : answer(parser_.get(), metrics_);
    }
    http::async_write(socket_, response_, [self = shared_from_this()](ErrorCode /*error*/, std::size_t /*bytes*/) {});
  }

  Socket socket_;
  Timer timer_;
  const Metrics& metrics_;
  boost::beast::flat_static_buffer<kLargestRequest> buffer_;
  http::request_parser<http::empty_body> parser_;
  Response response_;
};

/// Prefers a name's IPv4 address, because that is where most clients look for `localhost`.
tcp::endpoint resolve(asio::io_context& context, const Address& address) {
  ErrorCode not_numeric;
  const asio::ip::address numeric = asio::ip::make_address(address.host, not_numeric);
  if (!not_numeric) return {numeric, address.port};
  tcp::resolver::rebind_executor<AsioExecutor>::other resolver(context);
  const auto found = resolver.resolve(address.host, std::to_string(address.port), tcp::resolver::numeric_service);
  for (const auto& entry : found) {
    if (entry.endpoint().address().is_v4()) return entry.endpoint();
  }
  return found.begin()->endpoint();
}

}  // namespace

/// Creates the sockets itself: Asio's are not close-on-exec, and a worker that inherited one would keep it open.
class HttpServer::Listener {
 public:
  Listener(const Address& address, const Metrics& metrics) : metrics_(metrics) {
    listen(resolve(context_, address));
    await_client();
    thread_ = os::background_thread([this] { context_.run(); });
  }
  Listener(const Listener&) = delete;
  ~Listener() {
    context_.stop();
    thread_.join();
  }

  [[nodiscard]] const tcp::endpoint& endpoint() const { return endpoint_; }

 private:
  void listen(const tcp::endpoint& endpoint) {
    os::Descriptor socket(::socket(endpoint.protocol().family(), SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    if (!socket) throw boost::system::system_error(errno, boost::system::system_category());
    acceptor_.assign(endpoint.protocol(), socket.get());
    socket.release();
    acceptor_.set_option(Acceptor::reuse_address(true));
    acceptor_.bind(endpoint);
    acceptor_.listen();
    endpoint_ = acceptor_.local_endpoint();
  }

  void await_client() {
    acceptor_.async_wait(Acceptor::wait_read, [this](ErrorCode /*error*/) { accept(); });
  }

  void accept() {
    os::Descriptor client(::accept4(acceptor_.native_handle(), nullptr, nullptr, SOCK_CLOEXEC));
    if (!client && errno != EAGAIN) {
      // Probably out of descriptors, and retrying at once would spin.
      pause_.expires_after(kPauseAfterError);
      pause_.async_wait([this](ErrorCode /*error*/) { await_client(); });
      return;
    }
    if (client) serve(std::move(client));
    await_client();
  }

  void serve(os::Descriptor client) {
    Socket socket(context_);
    ErrorCode error;
    socket.assign(endpoint_.protocol(), client.get(), error);
    if (error) return;
    client.release();
    make_room();
    const auto connection = std::make_shared<HttpConnection>(std::move(socket), metrics_);
    connections_.push_back(connection);
    connection->start();
  }

  /// Closes the oldest connection, not the newest, so that idle clients cannot make a health check fail.
  void make_room() {
    std::erase_if(connections_, [](const auto& connection) { return connection.expired(); });
    if (connections_.size() < kMostConnections) return;
    connections_.front().lock()->close();
    connections_.pop_front();
  }

  const Metrics& metrics_;
  asio::io_context context_{1};
  Acceptor acceptor_{context_};
  Timer pause_{context_};
  tcp::endpoint endpoint_;
  std::deque<std::weak_ptr<HttpConnection>> connections_;
  std::thread thread_;
};

HttpServer::HttpServer(std::string_view host_port, const Metrics& metrics) {
  try {
    listener_ = std::make_unique<Listener>(parse_address(host_port), metrics);
  } catch (const boost::system::system_error& error) {
    throw AddressError(
        fmt::format("--metrics: cannot listen on {}: {}", support::printable(host_port), error.code().message()));
  }
}

HttpServer::~HttpServer() = default;

std::uint16_t HttpServer::port() const { return listener_->endpoint().port(); }

std::string HttpServer::url() const {
  const asio::ip::address address = listener_->endpoint().address();
  const std::string host = address.is_v6() ? fmt::format("[{}]", address.to_string()) : address.to_string();
  return fmt::format("http://{}:{}/metrics", host, port());
}

}  // namespace bulkhead::metrics
