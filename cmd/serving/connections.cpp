#include "cmd/serving/connections.h"

#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

#include "common/base/error.h"
#include "common/base/signals_blocked.h"
#include "common/base/socket.h"

namespace cudatap::serving {
namespace {

// A child that kept it open would leave the library waiting for an answer after cudatap's death.
std::atomic<int> listening_descriptor = -1;

void close_listener_in_child() {
  if (const int fd = listening_descriptor.exchange(-1); fd >= 0) close(fd);
}

}  // namespace

Connections::Connections(const std::string& folder, const char* name, Serve serve)
    : path_(folder + '/' + name),
      serve_(std::move(serve)),
      listener_(listen_in(folder, name)),
      ending_(eventfd(0, EFD_CLOEXEC)) {
  if (ending_.fd() < 0) throw SystemError("cannot serve " + path_);
  [[maybe_unused]] static const int once =
      pthread_atfork(nullptr, nullptr, close_listener_in_child);
  listening_descriptor = listener_.fd();
}

Connections::~Connections() {
  unlink(path_.c_str());
  eventfd_write(ending_.fd(), 1);
  if (acceptor_.joinable()) acceptor_.join();
  listening_descriptor = -1;
  for (const Connection& connection : connections_) shutdown(connection.socket.fd(), SHUT_RDWR);
  for (Connection& connection : connections_) connection.thread.join();
}

void Connections::start() {
  const SignalsBlocked blocked;
  acceptor_ = std::thread([this] { accept_all(); });
}

void Connections::serve_and_end(const Descriptor& socket) const {
  try {
    serve_(socket);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the library sees the end
  }
  shutdown(socket.fd(), SHUT_RDWR);
}

void Connections::accept_one() {
  connections_.remove_if([](Connection& connection) {
    if (!connection.done) return false;
    connection.thread.join();
    return true;
  });
  Descriptor socket(accept4(listener_.fd(), nullptr, nullptr, SOCK_CLOEXEC));
  if (socket.fd() < 0) {
    // Out of descriptors, as a rule, until a request has been answered.
    return std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  Connection& connection = connections_.emplace_back();
  connection.socket = std::move(socket);
  try {
    connection.thread = std::thread([this, &connection] {
      serve_and_end(connection.socket);
      connection.done = true;
    });
  } catch (const std::system_error&) {
    serve_and_end(connection.socket);
    connections_.pop_back();
  }
}

void Connections::accept_all() {
  std::array<pollfd, 2> watched{{{listener_.fd(), POLLIN}, {ending_.fd(), POLLIN}}};
  while (watched[1].revents == 0) {
    if (poll(watched.data(), watched.size(), -1) > 0 && watched[0].revents != 0) accept_one();
  }
}

}  // namespace cudatap::serving
