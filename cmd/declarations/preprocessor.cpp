#include "cmd/declarations/preprocessor.h"

#include <algorithm>
#include <utility>

#include "cmd/declarations/cursor.h"

namespace cudatap::declarations {
namespace {

constexpr size_t kDeepestMacro = 64;
constexpr size_t kMostExpansions = size_t{1} << 17;

// An include guard, or a test for C++ or for nvcc.
bool always_holds(Tokens condition, const Token* next) {
  if (condition.size() != 2) return false;
  if (condition[0].is("ifdef")) return condition[1].is_any({"__cplusplus", "__CUDACC__"});
  if (!condition[0].is("ifndef") || next == nullptr || next->kind != Token::Kind::directive) {
    return false;
  }
  const std::vector<Token> words = tokenize_directive(*next);
  return words.size() == 2 && words[0].is("define") && words[1].is(condition[1].text);
}

}  // namespace

std::vector<Token> Preprocessor::tokens_of(std::string_view text) {
  const std::vector<Token> tokens = tokenize(text);
  conditions_.clear();
  for (size_t at = 0; at < tokens.size(); ++at) {
    const Token& token = tokens[at];
    if (token.kind == Token::Kind::open_comment) throw Refusal(token, "this comment never ends");
    if (token.kind != Token::Kind::directive) {
      expand(token);
    } else if (obey(token, at + 1 < tokens.size() ? &tokens[at + 1] : nullptr)) {
      output_.push_back(token);
    }
  }
  return std::exchange(output_, {});
}

bool Preprocessor::obey(const Token& directive, const Token* next) {
  const std::vector<Token> words = tokenize_directive(directive);
  if (words.empty()) return false;
  if (words[0].is_any({"if", "ifdef", "ifndef"})) {
    conditions_.push_back(always_holds(words, next) && (conditions_.empty() || conditions_.back()));
    return !conditions_.back();
  }
  const bool is_certain = conditions_.empty() || conditions_.back();
  if (words[0].is_any({"else", "elif", "endif"})) {
    if (conditions_.empty()) throw Refusal(directive, "no `#if` comes before this");
    conditions_.back() = false;
    if (!words[0].is("endif")) return true;
    conditions_.pop_back();
    return !is_certain;
  }
  if (words.size() < 2) return false;
  if (words[0].is("pragma") && words[1].is("pack")) {
    throw Refusal(directive, "`#pragma pack` is not supported: use `__attribute__((packed))`");
  }
  if (!words[0].is_any({"define", "undef"})) return false;
  macros_.erase(words[1].text);
  if (words[0].is("define") && is_certain && !defines_parameters(words)) {
    macros_[words[1].text].assign(words.begin() + 2, words.end());
  }
  return false;
}

void Preprocessor::expand(const Token& token) {
  const auto macro = token.is_word() ? macros_.find(token.text) : macros_.end();
  if (macro == macros_.end() || std::ranges::find(expanding_, token.text) != expanding_.end()) {
    output_.push_back(token);
    return;
  }
  expansions_ += 1 + macro->second.size();
  if (expanding_.size() == kDeepestMacro || expansions_ > kMostExpansions) {
    throw Refusal(token, "this macro expands too far");
  }
  expanding_.push_back(token.text);
  for (const Token& part : macro->second) expand(part);
  expanding_.pop_back();
}

}  // namespace cudatap::declarations
