// Finds the function, file and line of an address in an executable or library.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cmd/debug_info/findings.h"
#include "common/base/file.h"

namespace cudatap::debug_info {

// What is unknown is empty.
struct CodePlace {
  // Mangled, if the file has it so.
  std::string function;
  SourcePlace source;
};

// It does not throw. A file that has changed or is damaged tells less, or nothing.
class Symboliser {
 public:
  // It opens the file at once, since the program may remove it, and reads it when first asked.
  Symboliser(const std::string& path, const FileVersion& version,
             std::string debug_folder = kSystemDebugFolder);
  ~Symboliser();

  // `address` is as the file was linked. The first place is inlined into the second, and so on.
  // There is at least one.
  std::vector<CodePlace> places_at(uint64_t address);

  // Why it tells less than the file once held. Empty if it does not.
  const std::string& trouble() const { return trouble_; }

 private:
  struct Contents;

  void check_version();
  void read();

  FileVersion version_;
  std::string debug_folder_;
  std::unique_ptr<Contents> contents_;
  std::string trouble_;
};

}  // namespace cudatap::debug_info
