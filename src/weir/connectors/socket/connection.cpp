#include <array>
#include <cerrno>
#include <memory>
#include <system_error>

#include <fmt/format.h>
#include <netdb.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include <weir/connectors/socket/connection.hpp>
#include <weir/core/errors.hpp>
#include <weir/core/file_system.hpp>

namespace weir {

Connection::Descriptor::~Descriptor() {
  if (number_ >= 0) ::close(number_);
}

Connection::Connection(std::string host, int port)
    : host_(std::move(host)), port_(port), interruption_(eventfd(0, EFD_CLOEXEC)) {
  if (interruption_.number() < 0) throw_io_error("connect to", host_, errno);
}

void Connection::interrupt() const { eventfd_write(interruption_.number(), 1); }

bool Connection::wait_for(short event) const {
  std::array<pollfd, 2> watched{{{socket_.number(), event, 0}, {interruption_.number(), POLLIN, 0}}};
  while (poll(watched.data(), watched.size(), -1) < 0) {
    if (errno != EINTR) throw_io_error("wait for", host_, errno);
  }
  return watched[1].revents == 0;
}

void Connection::connect() {
  const addrinfo wanted{.ai_family = AF_UNSPEC, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int failure = getaddrinfo(host_.c_str(), std::to_string(port_).c_str(), &wanted, &found)) {
    throw ConfigError(fmt::format("cannot find the host '{}': {}", host_, gai_strerror(failure)));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> addresses(found, freeaddrinfo);
  int failure = 0;
  for (const addrinfo* address = found; address != nullptr; address = address->ai_next) {
    socket_ = Descriptor(::socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    const bool at_once =
        socket_.number() >= 0 && ::connect(socket_.number(), address->ai_addr, address->ai_addrlen) == 0;
    failure = at_once ? 0 : errno;
    if (failure == EINPROGRESS) {
      if (!wait_for(POLLOUT)) return;
      socklen_t size = sizeof failure;
      getsockopt(socket_.number(), SOL_SOCKET, SO_ERROR, &failure, &size);
    }
    if (failure == 0) return;
  }
  throw ConfigError(fmt::format("cannot connect to {}:{}: {}. Start a server there first, such as 'nc -l {}'.", host_,
                                port_, std::generic_category().message(failure), port_));
}

std::string Connection::receive() {
  if (socket_.number() < 0) connect();
  std::array<char, 1 << 16> buffer;
  while (wait_for(POLLIN)) {
    const ssize_t size = recv(socket_.number(), buffer.data(), buffer.size(), 0);
    if (size >= 0) return {buffer.data(), static_cast<std::size_t>(size)};
    if (const int code = errno; code != EAGAIN && code != EINTR) {
      throw_io_error("read from", fmt::format("{}:{}", host_, port_), code);
    }
  }
  return {};
}

}  // namespace weir
