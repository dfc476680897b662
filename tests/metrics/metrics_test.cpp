#include <fcntl.h>
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <netdb.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "supervisor/metrics/address.hpp"
#include "supervisor/metrics/http_server.hpp"
#include "support/os/descriptor.hpp"
#include "tests/machine.hpp"

namespace bulkhead::metrics {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;
using testing::ThrowsMessage;

auto has_sample(const std::string& sample) { return HasSubstr("\nbulkhead_" + sample + "\n"); }

void restart(Metrics& metrics, DeathCause cause, double recovery_ms) {
  metrics.note(WorkerDied{.lane = 1, .cause = cause});
  metrics.note(LaneRestarted{.lane = 1, .recovery_ms = recovery_ms});
}

os::Descriptor connect_to(const HttpServer& server, const char* host = "127.0.0.1") {
  const addrinfo hints{.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (::getaddrinfo(host, std::to_string(server.port()).c_str(), &hints, &found) != 0) throw std::runtime_error(host);
  os::Descriptor socket(::socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
  EXPECT_EQ(::connect(socket.get(), found->ai_addr, found->ai_addrlen), 0);
  ::freeaddrinfo(found);
  return socket;
}

/// Everything that the server sends before it hangs up.
std::string converse(const os::Descriptor& socket, std::string_view request) {
  ::send(socket.get(), request.data(), request.size(), MSG_NOSIGNAL);
  std::string response;
  for (char byte = 0; ::read(socket.get(), &byte, 1) == 1;) response += byte;
  return response;
}

std::string ask(const HttpServer& server, std::string_view method_and_path) {
  return converse(connect_to(server), fmt::format("{} HTTP/1.1\r\nHost: test\r\n\r\n", method_and_path));
}

TEST(Metrics, CountJobsXidsAndSpares) {
  Metrics metrics;
  for (const auto status : {Status::ok, Status::ok, Status::fault}) metrics.count(status);
  metrics.count_xid(31);
  metrics.count_xid(123456);
  metrics.set_gauges(1, 2, 3, 40);
  EXPECT_THAT(metrics.text(),
              AllOf(has_sample(R"(jobs_total{status="ok"} 2)"), has_sample(R"(jobs_total{status="fault"} 1)"),
                    has_sample(R"(jobs_total{status="crash"} 0)"), has_sample(R"(xids_total{xid="31"} 1)"),
                    has_sample(R"(xids_total{xid="999"} 1)"), has_sample("lanes_working 1"), has_sample("lanes 2"),
                    has_sample("spares_ready 3"), has_sample("jobs_planned 40")));
}

TEST(Metrics, ARestartIsChargedToTheDeathThatBeganIt) {
  Metrics metrics;
  metrics.note(WorkerDied{.cause = DeathCause::killed});
  metrics.note(WorkerDied{.lane = 1, .cause = DeathCause::timeout});
  restart(metrics, DeathCause::failed_start, 1);
  restart(metrics, DeathCause::fault, 1);
  EXPECT_THAT(
      metrics.text(),
      AllOf(has_sample(R"(restarts_total{cause="timeout"} 1)"), has_sample(R"(restarts_total{cause="fault"} 1)"),
            has_sample(R"(restarts_total{cause="failed_start"} 0)"), has_sample(R"(restarts_total{cause="killed"} 0)"),
            has_sample(R"(worker_deaths_total{cause="killed"} 1)")));
}

TEST(Metrics, RecoveryBucketsAccumulateAndIncludeTheirBound) {
  Metrics metrics;
  for (const double ms : {0.5, 250.0, 60000.0}) restart(metrics, DeathCause::fault, ms);
  EXPECT_THAT(
      metrics.text(),
      AllOf(has_sample(R"(recovery_seconds_bucket{le="0.00025"} 0)"),
            has_sample(R"(recovery_seconds_bucket{le="0.0005"} 1)"),
            has_sample(R"(recovery_seconds_bucket{le="10"} 2)"), has_sample(R"(recovery_seconds_bucket{le="+Inf"} 3)"),
            has_sample("recovery_seconds_sum 60.2505"), has_sample("recovery_seconds_count 3")));
}

TEST(Metrics, PromtoolFindsNothingWrong) {
  if (!machine::has_program("promtool")) {
    ASSERT_EQ(std::getenv("CI"), nullptr) << "CI must have promtool";
    GTEST_SKIP() << "promtool is not installed";
  }
  Metrics metrics;
  metrics.count_xid(31);
  restart(metrics, DeathCause::fault, 0.4);
  for (const std::string& text : {Metrics().text(), metrics.text()}) {
    FILE* promtool = ::popen("promtool check metrics", "w");
    ASSERT_NE(promtool, nullptr);
    std::fputs(text.c_str(), promtool);
    EXPECT_EQ(::pclose(promtool), 0);
  }
}

TEST(Address, APortAloneMeansLoopback) {
  for (const auto& [text, host] : {std::pair{"9400", "127.0.0.1"},
                                   {":9400", "127.0.0.1"},
                                   {"[::1]:9400", "::1"},
                                   {"localhost:9400", "localhost"}}) {
    EXPECT_EQ(parse_address(text).host, host);
    EXPECT_EQ(parse_address(text).port, 9400);
  }
}

TEST(Address, AMalformedOneIsRefusedWithItsCause) {
  for (const char* text : {"", ":", "localhost", "localhost:65536", "localhost:-1", "9400 ", "[::1]"}) {
    EXPECT_THAT([text] { parse_address(text); }, ThrowsMessage<AddressError>(HasSubstr("a port from 0 to 65535")))
        << text;
  }
  EXPECT_THAT([] { parse_address("::1:9400"); }, ThrowsMessage<AddressError>(HasSubstr("brackets")));
  EXPECT_THAT([] { parse_address("http://localhost:9400"); }, ThrowsMessage<AddressError>(HasSubstr("scheme")));
}

class Serving : public testing::Test {
 protected:
  Metrics metrics;
  HttpServer server{"0", metrics};
};

TEST_F(Serving, GivesTheMetricsOnLoopback) {
  metrics.count(Status::ok);
  EXPECT_EQ(server.url(), fmt::format("http://127.0.0.1:{}/metrics", server.port()));
  EXPECT_THAT(ask(server, "GET /metrics?x=1"),
              AllOf(StartsWith("HTTP/1.1 200"), HasSubstr("text/plain; version=0.0.4"), EndsWith(metrics.text())));
  EXPECT_THAT(ask(server, "HEAD /metrics"), AllOf(StartsWith("HTTP/1.1 200"), EndsWith("\r\n\r\n")));
}

TEST_F(Serving, HealthFailsWhileNoLaneCanWork) {
  EXPECT_THAT(ask(server, "GET /healthz"), StartsWith("HTTP/1.1 503"));
  metrics.set_gauges(1, 2, 0, 9);
  EXPECT_THAT(ask(server, "GET /healthz"), StartsWith("HTTP/1.1 200"));
  metrics.set_gauges(0, 2, 0, 9);
  EXPECT_THAT(ask(server, "GET /healthz"), StartsWith("HTTP/1.1 503"));
}

TEST_F(Serving, RefusesWhatItDoesNotOffer) {
  EXPECT_THAT(ask(server, "GET /"), StartsWith("HTTP/1.1 404"));
  EXPECT_THAT(ask(server, "POST /metrics"), StartsWith("HTTP/1.1 405"));
  EXPECT_THAT(converse(connect_to(server), "hello\r\n\r\n"), StartsWith("HTTP/1.1 400"));
  EXPECT_THAT(ask(server, "GET /" + std::string(9000, 'x')), StartsWith("HTTP/1.1 431"));
}

TEST_F(Serving, IdleClientsAreDroppedAndKeepNobodyOut) {
  std::vector<os::Descriptor> idle(40);
  for (os::Descriptor& client : idle) client = connect_to(server);
  EXPECT_THAT(ask(server, "GET /metrics"), StartsWith("HTTP/1.1 200"));
  EXPECT_EQ(converse(idle.front(), "GET /metrics HTTP/1.1\r\n\r\n"), "");
  EXPECT_EQ(converse(idle.back(), "GET /met"), "");
}

TEST(HttpServer, ChildrenInheritNoneOfItsDescriptors) {
  const auto inheritable = [] {
    return std::ranges::count_if(std::filesystem::directory_iterator("/proc/self/fd"), [](const auto& entry) {
      return ::fcntl(std::stoi(entry.path().filename()), F_GETFD) == 0;
    });
  };
  const auto before = inheritable();
  const Metrics metrics;
  const HttpServer server("0", metrics);
  const os::Descriptor waiting = connect_to(server);
  ask(server, "GET /metrics");
  EXPECT_EQ(inheritable(), before);
}

TEST(HttpServer, ABusyPortIsRefusedAndAFreedOneIsNot) {
  const Metrics metrics;
  std::optional<HttpServer> first(std::in_place, "0", metrics);
  const std::string address = fmt::format("127.0.0.1:{}", first->port());
  EXPECT_THAT([&] { const HttpServer second(address, metrics); },
              ThrowsMessage<AddressError>(HasSubstr(address + ": Address already in use")));
  ask(*first, "GET /metrics");
  const os::Descriptor waiting = connect_to(*first);
  first.reset();
  EXPECT_THAT(ask(HttpServer(address, metrics), "GET /metrics"), StartsWith("HTTP/1.1 200"));
}

TEST(HttpServer, ListensOnIpv6) {
  const os::Descriptor probe(::socket(AF_INET6, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const sockaddr_in6 loopback{.sin6_family = AF_INET6, .sin6_addr = in6addr_loopback};
  if (::bind(probe.get(), reinterpret_cast<const sockaddr*>(&loopback), sizeof loopback) != 0) {
    GTEST_SKIP() << "this machine has no IPv6 loopback";
  }
  const Metrics metrics;
  const HttpServer server("[::1]:0", metrics);
  EXPECT_THAT(server.url(), StartsWith("http://[::1]:"));
  EXPECT_THAT(converse(connect_to(server, "::1"), "GET /metrics HTTP/1.0\r\n\r\n"), StartsWith("HTTP/1.1 200"));
}

}  // namespace
}  // namespace bulkhead::metrics
