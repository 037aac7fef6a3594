#include "cmd/declarations/source_names.h"

#include <algorithm>

#include "cmd/declarations/agreement.h"
#include "cmd/declarations/parameter_list.h"

namespace cudatap::declarations {
namespace {

// A line table may start with a kernel's first statement.
constexpr uint32_t kLinesAround = 2;
// In tokens. They keep the search linear where brackets do not close.
constexpr size_t kLongestHead = 512;
constexpr size_t kLongestDeclarator = 20000;

struct KernelInSource {
  Tokens parameters;
  uint32_t first_line = 0;
  uint32_t brace_line = 0;

  bool is_within(uint32_t lines, uint32_t line) const {
    return uint64_t{line} + lines >= first_line && line <= uint64_t{brace_line} + lines;
  }
};

// What stands between the previous declaration and the name at `name`.
Tokens head_before(Tokens tokens, size_t name) {
  size_t start = name;
  while (start > 0 && name - start < kLongestHead && !tokens[start - 1].is_any({";", "{", "}"})) {
    --start;
  }
  while (tokens[start].kind == Token::Kind::directive) ++start;
  return tokens.subspan(start, name - start);
}

// A macro may hide the `__global__`.
bool may_declare_kernel(Tokens head) {
  bool has_macro = false;
  for (size_t at = 0; at < head.size();) {
    const Token& token = head[at];
    if (token.is("__global__")) return true;
    if (token.is_any({"__device__", "__host__"})) return false;
    has_macro =
        has_macro || (token.is_word() && token.text.size() > 1 && is_in_capitals(token.text));
    const size_t end = token.is("<") ? past_angles(head, at) : kNowhere;
    at = end == kNowhere ? at + 1 : end;
  }
  return has_macro;
}

// The '{' of the body that follows a parameter list, which ends before `at`. Else kNowhere.
size_t body_after(Tokens tokens, size_t at) {
  while (at < tokens.size() && !tokens[at].is("{")) {
    const Token& token = tokens[at];
    if (token.kind == Token::Kind::directive || token.is_any({";", ")", "}", "=", "__global__"})) {
      return kNowhere;
    }
    at = token.is_any({"(", "["}) ? past_brackets(tokens, at) : at + 1;
  }
  return at < tokens.size() ? at : kNowhere;
}

std::optional<KernelInSource> kernel_named_at(Tokens tokens, size_t name) {
  const Tokens head = head_before(tokens, name);
  if (!may_declare_kernel(head)) return std::nullopt;
  const Tokens rest = tokens.subspan(name, std::min(tokens.size() - name, kLongestDeclarator));
  const size_t open = rest.size() > 1 && rest[1].is("<") ? past_angles(rest, 1) : 1;
  if (open >= rest.size() || !rest[open].is("(")) return std::nullopt;
  const size_t end = past_brackets(rest, open);
  const size_t brace = body_after(rest, end);
  if (brace == kNowhere) return std::nullopt;
  return KernelInSource{rest.subspan(open + 1, end - open - 2), head[0].line, rest[brace].line};
}

// The macros without parameters that are defined before `line`.
std::set<std::string_view> macros_at(Tokens tokens, uint32_t line) {
  std::set<std::string_view> macros;
  for (const Token& token : tokens) {
    if (token.line >= line) break;
    if (token.kind != Token::Kind::directive) continue;
    const std::vector<Token> words = tokenize_directive(token);
    if (words.size() < 2) continue;
    if (words[0].is("define") && !defines_parameters(words)) macros.insert(words[1].text);
    if (words[0].is("undef")) macros.erase(words[1].text);
  }
  return macros;
}

bool rules_out(const WrittenParameter& written, const run::TypeRef& known) {
  if (!written.type || !known) return false;
  // The binary has a class or an enumeration there, and the source a built-in type.
  const std::string_view name = known->name;
  const bool is_class = known->kind == run::TypeKind::opaque && !name.empty() &&
                        name.find(">::") == kNowhere && name.find("decltype") == kNowhere;
  return (is_class && written.type->kind != run::TypeKind::opaque) ||
         contradicts(*written.type, *known);
}

std::optional<std::vector<std::string>> names_in(Tokens tokens, const KernelInSource& kernel,
                                                 std::span<const run::TypeRef> types) {
  auto parameters = written_parameters(kernel.parameters, macros_at(tokens, kernel.brace_line));
  if (parameters) parameters = expanded(std::move(*parameters), types.size());
  if (!parameters) return std::nullopt;
  std::vector<std::string> names;
  for (size_t i = 0; i < types.size(); ++i) {
    const WrittenParameter& parameter = (*parameters)[i];
    if (rules_out(parameter, types[i])) return std::nullopt;
    // `MACRO Config` has the form of a type and a name.
    const bool is_type = types[i] && parameter.name == last_name(types[i]->name);
    names.push_back(is_type ? "" : parameter.name);
    // Two of one name are a macro.
    if (!names[i].empty() && std::ranges::count(names, names[i]) > 1) return std::nullopt;
  }
  return names;
}

}  // namespace

std::optional<std::vector<std::string>> parameter_names(std::string_view source, uint32_t line,
                                                        std::string_view function,
                                                        std::span<const run::TypeRef> types) {
  const std::vector<Token> tokens = tokenize(source);
  std::vector<KernelInSource> kernels;
  for (size_t at = 0; at < tokens.size(); ++at) {
    if (!tokens[at].is_word() || !tokens[at].is(function)) continue;
    if (const auto kernel = kernel_named_at(tokens, at)) kernels.push_back(*kernel);
  }
  const uint32_t lines = kernels.size() == 1 ? kLinesAround : 0;
  std::optional<std::vector<std::string>> found;
  for (const KernelInSource& kernel : kernels) {
    if (!kernel.is_within(lines, line)) continue;
    std::optional<std::vector<std::string>> names = names_in(tokens, kernel, types);
    if (names && found) return std::nullopt;
    if (names) found = std::move(names);
  }
  return found;
}

}  // namespace cudatap::declarations
