#include "cmd/render/html/store.h"

#include <zlib.h>

#include <new>
#include <utility>

#include "common/base/printable.h"

namespace cudatap::render::html {
namespace {

// A browser unpacks and parses this much within a frame.
constexpr size_t kChunkSize = size_t{256} << 10;

char digit_of(Ink ink) {
  return static_cast<char>('0' + static_cast<int>(ink));
}

// There are millions of these, and printable text has only two characters that JSON escapes.
void write_row(const Row& cells, std::string& json) {
  json = '[';
  for (const Cell& cell : cells) {
    if (json.size() > 1) json += ',';
    (json += '"') += digit_of(cell.ink);
    for (const char c : cell.text) {
      if (c == '"' || c == '\\') json += '\\';
      json += c;
    }
    json += '"';
  }
  json += ']';
}

}  // namespace

Piece Store::add(std::string_view json) {
  const auto [entry, is_new] =
      known_.try_emplace(hash_of(as_bytes(json)), static_cast<Piece>(known_.size()));
  if (!is_new) return entry->second;
  if (open_chunk_.size() + json.size() > kChunkSize) close_chunk();
  if (open_chunk_.empty()) chunks_.push_back({entry->second});
  (open_chunk_ += open_chunk_.empty() ? '[' : ',') += json;
  return entry->second;
}

Piece Store::add_sheet(const std::vector<Block>& blocks) {
  std::string sheet = "[";
  std::string row;
  for (const Block& block : blocks) {
    sheet += sheet.size() > 1 ? ",[" : "[";
    sheet += std::to_string(static_cast<int>(block.kind)) + ',' + std::to_string(block.indent);
    for (const Row& cells : block.rows) {
      write_row(cells, row);
      (sheet += ',') += std::to_string(add(row));
    }
    sheet += ']';
    rows_added_ += block.rows.size();
  }
  return add(sheet + ']');
}

void Store::close_chunk() {
  if (open_chunk_.empty()) return;
  open_chunk_ += ']';
  uLongf size = compressBound(open_chunk_.size());
  ByteBuffer packed(size);
  // With room for the worst case, only memory can be lacking.
  if (compress(reinterpret_cast<Bytef*>(packed.data()), &size,
               reinterpret_cast<const Bytef*>(open_chunk_.data()), open_chunk_.size()) != Z_OK) {
    throw std::bad_alloc();
  }
  chunks_.back().packed.assign(packed.data(), packed.data() + size);
  open_chunk_.clear();
}

std::vector<Chunk> Store::take_chunks() {
  close_chunk();
  return std::exchange(chunks_, {});
}

std::string inked(const Cell& cell) {
  return digit_of(cell.ink) + printable(cell.text);
}

}  // namespace cudatap::render::html
