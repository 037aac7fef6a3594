#include "common/base/socket.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <optional>

#include "common/base/error.h"

namespace cudatap {
namespace {

template <class Call>
auto until_not_interrupted(const Call& call) {
  auto result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

// `attach` is bind or connect.
template <class Attach>
Descriptor socket_in(const std::string& folder, const char* name, int flags, const Attach& attach) {
  sockaddr_un address{.sun_family = AF_UNIX};
  std::string path = folder + '/' + name;
  std::optional<File> short_cut;
  if (path.size() >= sizeof address.sun_path) {
    short_cut.emplace(folder, O_PATH | O_DIRECTORY);
    path = "/proc/self/fd/" + std::to_string(short_cut->fd()) + '/' + name;
  }
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  Descriptor made(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | flags, 0));
  if (made.fd() < 0 || until_not_interrupted([&] {
                         return attach(made.fd(), reinterpret_cast<const sockaddr*>(&address),
                                       static_cast<socklen_t>(sizeof address));
                       }) != 0) {
    throw SystemError("cannot open the socket " + folder + '/' + name);
  }
  return made;
}

struct alignas(cmsghdr) RoomForDescriptor {
  std::array<char, CMSG_SPACE(sizeof(int))> bytes{};
};

void send_all(const Descriptor& socket, Bytes bytes, int passed) {
  while (!bytes.empty()) {
    iovec part{const_cast<std::byte*>(bytes.data()), bytes.size()};
    msghdr header{.msg_iov = &part, .msg_iovlen = 1};
    RoomForDescriptor room;
    if (passed >= 0) {
      header.msg_control = room.bytes.data();
      header.msg_controllen = room.bytes.size();
      cmsghdr* control = CMSG_FIRSTHDR(&header);
      control->cmsg_len = CMSG_LEN(sizeof passed);
      control->cmsg_level = SOL_SOCKET;
      control->cmsg_type = SCM_RIGHTS;
      std::memcpy(CMSG_DATA(control), &passed, sizeof passed);
    }
    const ssize_t sent =
        until_not_interrupted([&] { return sendmsg(socket.fd(), &header, MSG_NOSIGNAL); });
    if (sent < 0) throw SystemError("cannot send a message");
    bytes = bytes.subspan(sent);
    passed = -1;
  }
}

void receive_all(const Descriptor& socket, std::span<std::byte> bytes, Descriptor* passed) {
  while (!bytes.empty()) {
    iovec part{bytes.data(), bytes.size()};
    RoomForDescriptor room;
    msghdr header{.msg_iov = &part, .msg_iovlen = 1};
    if (passed != nullptr) {
      header.msg_control = room.bytes.data();
      header.msg_controllen = room.bytes.size();
    }
    const ssize_t got =
        until_not_interrupted([&] { return recvmsg(socket.fd(), &header, MSG_CMSG_CLOEXEC); });
    if (got <= 0) throw SystemError("cannot receive a message", got < 0 ? errno : ECONNRESET);
    if (const cmsghdr* control = passed != nullptr ? CMSG_FIRSTHDR(&header) : nullptr) {
      int fd = -1;
      std::memcpy(&fd, CMSG_DATA(control), sizeof fd);
      *passed = Descriptor(fd);
    }
    bytes = bytes.subspan(got);
  }
}

}  // namespace

Descriptor listen_in(const std::string& folder, const char* name) {
  const auto bind_privately = [](int fd, const sockaddr* address, socklen_t size) {
    // Linux gives the file the socket's mode. Where that fails, the folder still keeps others out.
    fchmod(fd, S_IRUSR | S_IWUSR);
    return bind(fd, address, size);
  };
  Descriptor socket = socket_in(folder, name, SOCK_NONBLOCK, bind_privately);
  if (listen(socket.fd(), SOMAXCONN) != 0) throw SystemError("cannot listen in " + folder);
  return socket;
}

Descriptor connect_in(const std::string& folder, const char* name) {
  return socket_in(folder, name, 0, connect);
}

void send_message(const Descriptor& socket, Bytes message, int passed) {
  send_all(socket, bytes_of(uint64_t{message.size()}), passed);
  send_all(socket, message, -1);
}

ByteBuffer receive_message(const Descriptor& socket, size_t most, Descriptor* passed) {
  uint64_t size = 0;
  receive_all(socket, std::as_writable_bytes(std::span(&size, 1)), passed);
  if (size > most) throw Error("a message of " + std::to_string(size) + " bytes is too long");
  ByteBuffer message(size);
  receive_all(socket, message, nullptr);
  return message;
}

}  // namespace cudatap
