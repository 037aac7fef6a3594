// cudatap's own words, on stderr: "cudatap: MESSAGE". A message may hold names from the program as
// they are: of its control characters, only line breaks reach the terminal.
#pragma once

#include <string_view>

namespace cudatap::log {

// Whether the user has set NO_COLOR.
bool colour_declined();

void info(std::string_view message);
void warning(std::string_view message);
void error(std::string_view message);

// Leaves only warnings and errors.
void be_quiet();
bool is_quiet();

}  // namespace cudatap::log
