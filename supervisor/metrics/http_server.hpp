// Serves /metrics and /healthz over HTTP.
#pragma once

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

#include "supervisor/metrics/metrics.hpp"

namespace bulkhead::metrics {

/// The address is malformed, unknown, busy or not allowed. `what()` is the whole message: `--metrics: cause`.
struct AddressError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Runs on a background thread, so that no client can delay a run.
class HttpServer {
 public:
  /// Takes `HOST:PORT`, `[IPV6]:PORT`, or `:PORT` or `PORT` for loopback; port 0 picks a free port. The server is
  /// listening when the constructor returns. `metrics` must outlive the server. Throws AddressError.
  HttpServer(std::string_view host_port, const Metrics& metrics);
  ~HttpServer();

  [[nodiscard]] std::uint16_t port() const;
  /// `http://127.0.0.1:9400/metrics`.
  [[nodiscard]] std::string url() const;

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
};

}  // namespace bulkhead::metrics
