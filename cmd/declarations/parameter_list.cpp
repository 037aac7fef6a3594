#include "cmd/declarations/parameter_list.h"

#include <algorithm>

#include "cmd/declarations/library_types.h"

namespace cudatap::declarations {
namespace {

// A kernel's parameters have 32,764 bytes at most, and real lists a few hundred tokens.
constexpr size_t kLongestList = 16384;

// RESTRICT, CUTLASS_GRID_CONSTANT, C10_UNUSED
bool stands_for_qualifier(const Token& token) {
  return token.is_word() && is_in_capitals(token.text) &&
         (token.text.find("RESTRICT") != kNowhere || token.text.find("UNUSED") != kNowhere ||
          token.text.find("GRID_CONST") != kNowhere);
}

std::vector<Token> without_annotations(Tokens declaration) {
  std::vector<Token> plain;
  for (size_t at = 0; at < declaration.size(); ++at) {
    const Token& token = declaration[at];
    const bool has_arguments = at + 1 < declaration.size() && declaration[at + 1].is("(");
    if (const size_t end = past_attribute(declaration, at); end != at) {
      at = end - 1;
    } else if (!is_qualifier(token) && (has_arguments || !stands_for_qualifier(token)) &&
               !token.is_any({"struct", "class", "union", "enum", "typename"})) {
      plain.push_back(token);
    }
  }
  return plain;
}

// Where the name stands or would stand: before the bounds of an array, or inside `(*name)(int)`.
struct NamePlace {
  // Past the name.
  size_t end = 0;
  // The parameter is declared as an array, and so is a pointer.
  bool decays = false;
};

NamePlace name_place(Tokens plain) {
  size_t at = 0;
  while (at < plain.size() && !plain[at].is_any({"[", ")"})) {
    const bool enters = plain[at].is("(") && opens_declarator(plain, at) &&
                        (at == 0 || !plain[at - 1].is("decltype"));
    at = enters ? at + 1 : past_piece(plain, at);
  }
  return {std::min(at, plain.size()), at < plain.size() && plain[at].is("[")};
}

bool may_be_name(const Token& token) {
  return token.is_word() && !is_built_in_word(token.text) && !token.is("auto");
}

// Whether the last of `head` follows a whole type, and so is no part of it.
bool ends_in_name(Tokens head) {
  return head.size() >= 2 && may_be_name(head.back()) && !head[head.size() - 2].is("::");
}

std::optional<WrittenParameter> written_parameter(Tokens declaration,
                                                  const std::set<std::string_view>& macros) {
  std::vector<Token> plain = without_annotations(declaration);
  if (plain.empty()) return std::nullopt;
  const NamePlace place = name_place(plain);
  const Tokens head = Tokens(plain).first(place.end);
  WrittenParameter parameter;
  if (ends_in_name(head)) {
    const std::string_view name = head.back().text;
    const Tokens before = head.first(head.size() - 1);
    // `int count MORE_PARAMETERS`, as against `float* MACRO count` and `MACRO Type COUNT`.
    const bool may_follow_name =
        is_in_capitals(name) && ends_in_name(before) && !is_in_capitals(before.back().text) &&
        !(before.size() == 2 && is_in_capitals(before[0].text) && name.size() == 1);
    if (may_follow_name || macros.contains(name)) return std::nullopt;
    parameter.name = name;
    plain.erase(plain.begin() + static_cast<ptrdiff_t>(before.size()));
  }
  parameter.is_pack = plain.back().is("...");
  if (parameter.is_pack) plain.pop_back();
  if (std::ranges::any_of(plain, [&](const Token& token) { return macros.contains(token.text); })) {
    return parameter;
  }
  parameter.type = library_type(place.decays ? "void*" : spelling_of(plain));
  return parameter;
}

}  // namespace

std::optional<std::vector<ListEntry>> split_list(Tokens list) {
  std::vector<ListEntry> entries;
  if (list.empty() || (list.size() == 1 && list[0].is("void"))) return entries;
  if (list.size() > kLongestList) return std::nullopt;
  for (size_t start = 0; start <= list.size();) {
    size_t equals = kNowhere;
    size_t end = start;
    for (; end < list.size() && !list[end].is(","); end = past_piece(list, end)) {
      if (equals == kNowhere && list[end].is("=")) equals = end;
    }
    if (end == kNowhere || std::min(equals, end) == start) return std::nullopt;
    entries.push_back({list.subspan(start, std::min(equals, end) - start),
                       equals == kNowhere ? Tokens() : list.subspan(equals + 1, end - equals - 1)});
    start = end + 1;
  }
  return entries;
}

std::optional<std::vector<WrittenParameter>> written_parameters(
    Tokens list, const std::set<std::string_view>& macros) {
  const auto is_directive = [](const Token& token) { return token.kind == Token::Kind::directive; };
  const std::optional<std::vector<ListEntry>> entries = split_list(list);
  if (!entries || std::ranges::any_of(list, is_directive)) return std::nullopt;
  std::vector<WrittenParameter> parameters;
  for (const ListEntry& entry : *entries) {
    std::optional<WrittenParameter> parameter = written_parameter(entry.declaration, macros);
    if (!parameter) return std::nullopt;
    parameters.push_back(std::move(*parameter));
  }
  return parameters;
}

std::optional<std::vector<WrittenParameter>> expanded(std::vector<WrittenParameter> parameters,
                                                      size_t count) {
  const auto packs = std::ranges::count(parameters, true, &WrittenParameter::is_pack);
  if (packs == 0 && parameters.size() == count) return parameters;
  if (packs != 1 || parameters.size() - 1 > count) return std::nullopt;
  const auto pack = std::ranges::find(parameters, true, &WrittenParameter::is_pack);
  std::vector<WrittenParameter> elements(count + 1 - parameters.size(), {"", pack->type});
  for (size_t i = 0; i < elements.size() && !pack->name.empty(); ++i) {
    elements[i].name = pack->name + '#' + std::to_string(i);
  }
  parameters.insert(parameters.erase(pack), elements.begin(), elements.end());
  return parameters;
}

}  // namespace cudatap::declarations
