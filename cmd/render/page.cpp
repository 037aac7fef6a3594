#include "cmd/render/page.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "cmd/log/log.h"
#include "common/base/printable.h"

namespace cudatap::render {
namespace {

constexpr size_t kColumnGap = 2;

bool starts_character(char byte) {
  return (static_cast<uint8_t>(byte) & 0xc0) != 0x80;
}

size_t width_of(std::string_view text) {
  return std::count_if(text.begin(), text.end(), starts_character);
}

}  // namespace

bool wants_colour() {
  const char* terminal = std::getenv("TERM");
  return isatty(STDOUT_FILENO) == 1 && !log::colour_declined() &&
         (terminal == nullptr || std::string_view(terminal) != "dumb");
}

std::string clipped(std::string_view text, size_t width) {
  if (width_of(text) <= width) return std::string(text);
  size_t end = width - 3;
  while (end > 0 && !starts_character(text[end])) --end;
  return std::string(text.substr(0, end)) + "...";
}

void Page::add(Block block) {
  for (Row& cells : block.rows) {
    for (Cell& cell : cells) cell.text = printable(cell.text);
  }
  blocks_.push_back(std::move(block));
}

void Page::line(std::string_view text, Ink ink) {
  add({Block::Kind::line, {Row{{std::string(text), ink}}}});
}

void Page::lines(std::string_view text, Ink ink) {
  while (!text.empty()) {
    const std::string_view first = text.substr(0, text.find('\n'));
    line(first, ink);
    text.remove_prefix(std::min(text.size(), first.size() + 1));
  }
}

void Page::row(Row cells, std::vector<size_t> widths, size_t indent) {
  Block block{Block::Kind::row, {}, indent, std::move(widths)};
  block.rows.push_back(std::move(cells));
  add(std::move(block));
}

void Page::table(std::vector<Row> rows, size_t indent) {
  add({Block::Kind::table, std::move(rows), indent});
}

void Page::append(Page& other, size_t indent) {
  for (Block& block : other.take_blocks()) {
    block.indent += indent;
    blocks_.push_back(std::move(block));
  }
}

void Page::fit(const Row& cells, std::vector<size_t>& widths) {
  widths.resize(std::max(widths.size(), cells.size()));
  for (size_t i = 0; i + 1 < cells.size(); ++i) {
    widths[i] = std::max(widths[i], width_of(printable(cells[i].text)));
  }
}

void Page::put_row(const Row& cells, const Block& block, std::string& text) const {
  static constexpr const char* kCodes[] = {"",         "\033[1m",  "\033[2m",
                                           "\033[31m", "\033[32m", "\033[33m"};
  // Held back until text follows, so that no line ends in spaces.
  size_t spaces = block.indent;
  for (size_t i = 0; i < cells.size(); ++i) {
    const Cell& cell = cells[i];
    if (!cell.text.empty()) {
      const bool inked = colour_ && cell.ink != Ink::plain;
      text.append(std::exchange(spaces, 0), ' ');
      if (inked) text += kCodes[static_cast<size_t>(cell.ink)];
      text += cell.text;
      if (inked) text += "\033[0m";
    }
    const size_t width = i < block.widths.size() ? block.widths[i] : 0;
    if (width > 0 || !cell.text.empty()) {
      spaces += width - std::min(width, width_of(cell.text)) + kColumnGap;
    }
  }
  text += '\n';
}

std::string Page::take() {
  std::string text;
  for (Block& block : blocks_) {
    if (block.kind == Block::Kind::table) {
      for (const Row& cells : block.rows) fit(cells, block.widths);
    }
    for (const Row& cells : block.rows) put_row(cells, block, text);
  }
  blocks_.clear();
  return text;
}

std::vector<Block> Page::take_blocks() {
  return std::exchange(blocks_, {});
}

}  // namespace cudatap::render
