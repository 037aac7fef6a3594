// Takes apart the names of types and functions, as the demangler and DWARF spell them.
#pragma once

#include <string_view>
#include <vector>

namespace cudatap::declarations {

inline constexpr size_t kNowhere = std::string_view::npos;

// Of an identifier or a number. Bytes beyond ASCII count as letters.
bool is_word_character(char c);

// The first `wanted` outside all brackets.
size_t find_outermost(std::string_view text, std::string_view wanted);

// The pieces between the `separator`s that are outside all brackets, trimmed. None is empty.
std::vector<std::string_view> split_outermost(std::string_view text, std::string_view separator);

// Where the parenthesis opens that closes at the end of `text`.
size_t parameter_list_start(std::string_view text);

// "ns::Config" and "float*" from "void k<int>(ns::Config, float*)". An empty pack leaves an empty
// place between two commas, which does not count.
std::vector<std::string_view> listed_parameters(std::string_view function);

// "float*" from "const float* __restrict__": no qualifier and no space at either end.
std::string_view without_qualifiers(std::string_view type);

// "Pair" from "Pair<int, float>".
std::string_view without_arguments(std::string_view name);

// "Pair" from "const ns::Outer<3>::Pair<int, float>".
std::string_view last_name(std::string_view name);

// References too, and those to functions and arrays, but not pointers to members.
bool spells_pointer(std::string_view type);

}  // namespace cudatap::declarations
