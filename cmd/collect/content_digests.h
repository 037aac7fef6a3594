// Finds the digests of one process's slots: in its pinned file, or in its late series where the
// library has saved the slot to use it again.
#pragma once

#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "common/format/contents.h"

namespace cudatap {

class Digests {
 public:
  explicit Digests(std::string path) : path_(std::move(path)) {}

  void add_saved(const segment::DigestSlot& slot, Bytes digests);

  // Null while some may still arrive. With `last_chance`, those are left pending. Valid until the
  // next call.
  const std::vector<content::Digest>* take(const segment::DigestSlot& slot, bool last_chance);

 private:
  bool copy_from_file(const segment::DigestSlot& slot);

  std::string path_;
  Mapping file_;
  // A ticket is in one of these from its first appearance to its second, so both stay small.
  std::unordered_map<uint64_t, std::vector<content::Digest>> saved_;
  std::unordered_set<uint64_t> taken_from_file_;
  std::vector<content::Digest> found_;
};

}  // namespace cudatap
