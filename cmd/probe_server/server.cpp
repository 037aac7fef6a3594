#include "cmd/probe_server/server.h"

#include <sys/socket.h>

#include "cmd/cubin_edit/tying.h"
#include "cmd/serving/connections.h"
#include "common/base/checked_reader.h"
#include "common/base/socket.h"
#include "common/format/control.h"
#include "common/format/probe_protocol.h"

namespace cudatap::probe_server {
namespace {

namespace protocol = probe_protocol;

int peer_of(const Descriptor& socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  getsockopt(socket.fd(), SOL_SOCKET, SO_PEERCRED, &peer, &size);
  return peer.pid;
}

}  // namespace

struct Server::State {
  void serve(const Descriptor& socket) const;
  void give_ring(const Descriptor& socket, uint32_t process) const;
  void give_patch(const Descriptor& socket, uint32_t process, CheckedReader& wish) const;

  std::string folder;
  uint32_t capacity;
  Handlers handlers;
  serving::Connections connections{folder, protocol::kSocket,
                                   [this](const Descriptor& socket) { serve(socket); }};
};

void Server::State::give_ring(const Descriptor& socket, uint32_t process) const {
  const size_t size = protocol::ring_size(capacity);
  std::optional<File> memory;
  SharedRing ring{.process = process, .pid = peer_of(socket), .capacity = capacity};
  try {
    memory.emplace(File::in_memory("the log of probes")).reserve(0, size);
    ring.memory = Mapping(*memory, Mapping::Access::write, 0, size);
  } catch (const SystemError& failure) {
    return send_message(socket, as_bytes(failure.what()));
  }
  handlers.ring(std::move(ring));
  send_message(socket, bytes_of(protocol::RingReply{capacity}), memory->fd());
}

void Server::State::give_patch(const Descriptor& socket, uint32_t process,
                               CheckedReader& wish) const {
  const auto fixed = wish.next<protocol::PatchWish>();
  const Mapping cubin(folder + '/' + fixed.cubin.hex() + kCubinSuffix);
  PatchRequest request{.process = process,
                       .kernel = std::string(wish.next_string()),
                       .cubin = cubin.bytes(),
                       .compiled_again = fixed.compiled_again != 0};
  if (const std::string_view path = wish.next_string(); !path.empty()) {
    request.host = {std::string(path), fixed.host_offset};
  }
  while (wish.remaining() > 0) {
    const auto address = wish.next<uint64_t>();
    request.addresses.emplace(wish.next_string(), address);
  }
  // The code of a replay does not use the variables that the driver tells of.
  for (const auto& [name, address] : cubin_edit::noted_ties(request.cubin)) {
    request.addresses[name] = address;
  }
  std::optional<PatchedKernel> patched = handlers.patch(request);
  if (!patched) return send_message(socket, {});
  const protocol::PatchReply reply{patched->reads_ranges, patched->reads_constants,
                                   patched->more_stack};
  patched->cubin.insert(patched->cubin.begin(), bytes_of(reply).begin(), bytes_of(reply).end());
  send_message(socket, patched->cubin);
}

// After a failure the library sees the connection end, runs the original and reports that.
void Server::State::serve(const Descriptor& socket) const {
  const ByteBuffer message = receive_message(socket, protocol::kLongestMessage);
  CheckedReader reader(message, "a request of the library");
  const auto request = reader.next<protocol::Request>();
  if (request.wish == protocol::Wish::ring) give_ring(socket, request.process);
  if (request.wish == protocol::Wish::patch) give_patch(socket, request.process, reader);
  if (request.wish == protocol::Wish::not_probed) {
    const std::string kernel(reader.next_string());
    handlers.not_probed(kernel, std::string(reader.next_string()));
    send_message(socket, {});
  }
}

Server::Server(const std::string& folder, uint32_t capacity, Handlers handlers)
    : state_(new State{folder, capacity, std::move(handlers)}) {}

Server::~Server() = default;

void Server::start() {
  state_->connections.start();
}

}  // namespace cudatap::probe_server
