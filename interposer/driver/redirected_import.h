// Sends one loaded library's calls of an imported function elsewhere, and nobody else's.
#pragma once

#include <string_view>
#include <vector>

namespace cudatap {

class RedirectedImport {
 public:
  // `library` is how its file's name starts. Nothing happens if it is not loaded, or lacks `name`.
  RedirectedImport(std::string_view library, std::string_view name, void* replacement);
  ~RedirectedImport();
  RedirectedImport(const RedirectedImport&) = delete;
  RedirectedImport& operator=(const RedirectedImport&) = delete;

 private:
  std::string_view library_;
  std::string_view name_;
  // What its entries in the library's table held, in their order.
  std::vector<void*> originals_;
};

}  // namespace cudatap
