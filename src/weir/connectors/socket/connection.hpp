#pragma once

#include <string>
#include <utility>

namespace weir {

/// A TCP client whose calls block, and that another thread can interrupt.
class Connection {
 public:
  Connection(std::string host, int port);

  /// Connects if need be, and waits for bytes. Gives none once the server has closed, or after `interrupt`.
  /// Throws ConfigError if it cannot connect, and IoError if the connection breaks.
  [[nodiscard]] std::string receive();
  void interrupt() const;

 private:
  class Descriptor {
   public:
    explicit Descriptor(int number = -1) : number_(number) {}
    Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
    Descriptor& operator=(Descriptor&& other) noexcept {
      std::swap(number_, other.number_);
      return *this;
    }
    ~Descriptor();
    [[nodiscard]] int number() const { return number_; }

   private:
    int number_;
  };

  void connect();
  /// False if it was interrupted.
  [[nodiscard]] bool wait_for(short event) const;

  std::string host_;
  int port_;
  Descriptor socket_;
  Descriptor interruption_;
};

}  // namespace weir
