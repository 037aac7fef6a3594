// The data of a page, as pieces of JSON that refer to each other by number. Equal pieces are kept
// once, and neighbours are compressed together, so that the page unpacks only what it shows.
// page/store.js reads them, and page/sheet.js the sheets.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "cmd/render/page.h"
#include "common/base/hash.h"

namespace cudatap::render::html {

using Piece = uint32_t;

struct Chunk {
  Piece first = 0;
  // A JSON array of its pieces, in zlib's format.
  ByteBuffer packed;
};

class Store {
 public:
  Piece add(std::string_view json);
  // A list of [kind, indent, row...], where a row is a piece with a list of inked texts.
  Piece add_sheet(const std::vector<Block>& blocks);
  template <class Write>
  Piece add_text(const Write& write) {
    Page page;
    write(page);
    return add_sheet(page.take_blocks());
  }

  // With those that it had already. It is a measure of the work so far.
  uint64_t rows_added() const { return rows_added_; }

  std::vector<Chunk> take_chunks();

 private:
  void close_chunk();

  std::unordered_map<Hash, Piece> known_;
  std::vector<Chunk> chunks_;
  std::string open_chunk_;
  uint64_t rows_added_ = 0;
};

// The digit of its ink, and then its text as a terminal would get it.
std::string inked(const Cell& cell);

}  // namespace cudatap::render::html
