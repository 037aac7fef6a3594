// Where a host address that the program copies to the GPU is likely to point.
#pragma once

#include <vector>

#include "common/format/content_hash.h"

namespace cudatap {

// For one thread at a time.
class HostSpans {
 public:
  // Returns whether they may have changed.
  bool update();
  // The executable, the libraries, the heap and the main stack, sorted.
  const std::vector<content::Span>& spans() const { return spans_; }

 private:
  void look_again(uint64_t heap_end);

  std::vector<content::Span> spans_;
  uint64_t heap_end_ = 0;
  // The loader's count of the libraries that have come and gone.
  uint64_t loads_ = 0;
};

}  // namespace cudatap
