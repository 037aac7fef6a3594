// Numbers, places and partings in words, for both the text and the JSON.
#pragma once

#include <string>

#include "cmd/divergence/story.h"

namespace cudatap::render {

// "1 in good and 0 in bad"
std::string in_each(const std::string& good, const std::string& bad);

// "1.5", "-3", "0x3c88207c"
std::string number_text(const divergence::Number& number);
// The same, with its bits if it is floating point.
std::string number_with_bits(const divergence::Number& number);

// "solver.cu:88", or without line tables "offset 0x0120".
std::string place_text(const divergence::Place& place);
std::string line_text(const sass::SourceLine& line);
// "block 0,0,0 thread 3,0,0"
std::string thread_text(const traces::Thread& thread);

// What differs there: "another trip count: ...".
std::string parting_text(const divergence::Parting& parting);

}  // namespace cudatap::render
