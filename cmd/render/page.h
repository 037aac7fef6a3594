// Lines and tables of text, for a terminal or for the report page. All text passes through here, so
// nothing that a recorded program chose can reach either as a control character.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace cudatap::render {

enum class Ink : uint8_t { plain, bold, faint, red, green, yellow };

struct Cell {
  std::string text;
  Ink ink = Ink::plain;
};
using Row = std::vector<Cell>;

// Whether standard output is a terminal, and the user has not declined colour.
bool wants_colour();

// Cuts to `width` characters, the last three of which are then dots.
std::string clipped(std::string_view text, size_t width);

// Its text is printable.
struct Block {
  // A line has one cell. A row has its columns' widths given, and a table has not.
  enum class Kind : uint8_t { line, row, table };

  Kind kind = Kind::line;
  std::vector<Row> rows;
  size_t indent = 0;
  std::vector<size_t> widths;
};

class Page {
 public:
  explicit Page(bool colour = false) : colour_(colour) {}

  void line(std::string_view text = {}, Ink ink = Ink::plain);
  // A message of several lines.
  void lines(std::string_view text, Ink ink = Ink::plain);
  // Columns of the given widths, two spaces apart.
  void row(Row cells, std::vector<size_t> widths, size_t indent = 0);
  // Columns as wide as they need to be. A row's last cell may overhang.
  void table(std::vector<Row> rows, size_t indent = 0);

  // Takes over the content of `other`, moved to the right.
  void append(Page& other, size_t indent);

  // These hand over the content so far.
  std::string take();
  std::vector<Block> take_blocks();

  // Widens the columns to fit a row.
  static void fit(const Row& cells, std::vector<size_t>& widths);

 private:
  void add(Block block);
  void put_row(const Row& cells, const Block& block, std::string& text) const;

  bool colour_;
  std::vector<Block> blocks_;
};

}  // namespace cudatap::render
