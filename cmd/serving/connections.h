// Accepts the library's connections to a socket in the recording's folder, and gives each a thread.
#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <string>
#include <thread>

#include "common/base/file.h"

namespace cudatap::serving {

// A process has at most one.
class Connections {
 public:
  // The connection ends when it returns or throws.
  using Serve = std::function<void(const Descriptor& socket)>;

  // It blocks all signals in its threads, and starts none before start(), so that the caller can
  // still fork.
  Connections(const std::string& folder, const char* name, Serve serve);
  ~Connections();
  Connections(const Connections&) = delete;
  Connections& operator=(const Connections&) = delete;

  void start();

 private:
  struct Connection {
    Descriptor socket;
    std::atomic<bool> done = false;
    std::thread thread;
  };

  void accept_all();
  void accept_one();
  void serve_and_end(const Descriptor& socket) const;

  std::string path_;
  Serve serve_;
  Descriptor listener_;
  Descriptor ending_;
  std::thread acceptor_;
  // The acceptor's, while that runs.
  std::list<Connection> connections_;
};

}  // namespace cudatap::serving
