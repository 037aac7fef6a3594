// Text for a terminal, line by line. All text passes through here, so nothing that a recorded
// program chose can reach the terminal as a control character.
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

class Page {
 public:
  explicit Page(bool colour) : colour_(colour) {}

  void line(std::string_view text = {}, Ink ink = Ink::plain);
  // Columns of the given widths, two spaces apart.
  void row(const Row& cells, const std::vector<size_t>& widths, size_t indent = 0);
  // Columns as wide as they need to be. A row's last cell may overhang.
  void table(const std::vector<Row>& rows, size_t indent = 0);

  // Takes over the text of `other`, moved to the right.
  void append(Page& other, size_t indent);

  bool has_colour() const { return colour_; }

  // Hands over the text so far.
  std::string take();

  // Widens the columns to fit a row.
  static void fit(const Row& cells, std::vector<size_t>& widths);

 private:
  void put(std::string_view text, Ink ink);

  bool colour_;
  std::string text_;
};

}  // namespace cudatap::render
