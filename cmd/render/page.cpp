#include "cmd/render/page.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "cmd/log/log.h"
#include "cmd/run_file/printable.h"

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

void Page::put(std::string_view text, Ink ink) {
  static constexpr const char* kCodes[] = {"",         "\033[1m",  "\033[2m",
                                           "\033[31m", "\033[32m", "\033[33m"};
  const bool inked = colour_ && ink != Ink::plain && !text.empty();
  if (inked) text_ += kCodes[static_cast<size_t>(ink)];
  text_ += text;
  if (inked) text_ += "\033[0m";
}

void Page::line(std::string_view text, Ink ink) {
  put(run_file::printable(text), ink);
  text_ += '\n';
}

void Page::row(const Row& cells, const std::vector<size_t>& widths, size_t indent) {
  // Held back until text follows, so that no line ends in spaces.
  size_t spaces = indent;
  for (size_t i = 0; i < cells.size(); ++i) {
    const std::string text = run_file::printable(cells[i].text);
    if (!text.empty()) text_.append(std::exchange(spaces, 0), ' ');
    put(text, cells[i].ink);
    const size_t width = i < widths.size() ? widths[i] : 0;
    if (width > 0 || !text.empty()) spaces += width - std::min(width, width_of(text)) + kColumnGap;
  }
  text_ += '\n';
}

void Page::fit(const Row& cells, std::vector<size_t>& widths) {
  widths.resize(std::max(widths.size(), cells.size()));
  for (size_t i = 0; i + 1 < cells.size(); ++i) {
    widths[i] = std::max(widths[i], width_of(run_file::printable(cells[i].text)));
  }
}

void Page::table(const std::vector<Row>& rows, size_t indent) {
  std::vector<size_t> widths;
  for (const Row& cells : rows) fit(cells, widths);
  for (const Row& cells : rows) row(cells, widths, indent);
}

void Page::append(Page& other, size_t indent) {
  for (const char c : other.take()) {
    if (c != '\n' && (text_.empty() || text_.back() == '\n')) text_.append(indent, ' ');
    text_ += c;
  }
}

std::string Page::take() {
  return std::exchange(text_, {});
}

}  // namespace cudatap::render
