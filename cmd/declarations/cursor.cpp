#include "cmd/declarations/cursor.h"

namespace cudatap::declarations {
namespace {

Refusal never_closed(const Token& bracket) {
  return {bracket, "this " + in_backticks(bracket.text) + " is never closed"};
}

}  // namespace

std::string in_backticks(std::string_view text) {
  constexpr size_t kLongestQuote = 80;
  std::string quote = "`";
  for (const char c : text.substr(0, kLongestQuote)) quote += c >= 0 && c < ' ' ? ' ' : c;
  return quote + (text.size() > kLongestQuote ? "...`" : "`");
}

Cursor::Cursor(Tokens tokens, const char* end) : rest_(tokens) {
  if (!tokens.empty()) end = tokens.back().text.data() + tokens.back().text.size();
  end_.text = std::string_view(end, end);
}

Tokens Cursor::since(const Cursor& earlier) const {
  return earlier.rest_.first(earlier.rest_.size() - rest_.size());
}

const Token& Cursor::take() {
  if (done()) fail("the declaration ends too early");
  return take(1)[0];
}

Tokens Cursor::take(size_t count) {
  const Tokens taken = rest_.first(count);
  rest_ = rest_.subspan(count);
  return taken;
}

bool Cursor::accept(std::string_view text) {
  if (!peek().is(text)) return false;
  take();
  return true;
}

void Cursor::expect(std::string_view text) {
  if (!accept(text)) fail_expecting(in_backticks(text));
}

void Cursor::expect_end() const {
  if (!done()) fail_expecting("nothing more");
}

const Token& Cursor::take_name() {
  if (!peek().is_word()) fail_expecting("a name");
  return take();
}

Cursor Cursor::take_brackets() {
  const size_t end = peek().is("<") ? past_angles(rest_, 0) : past_brackets(rest_, 0);
  if (end == kNowhere) throw never_closed(peek());
  const Tokens all = take(end);
  return Cursor(all.subspan(1, end - 2), all.back().text.data());
}

void Cursor::take_piece() {
  if (done() || peek().kind == Token::Kind::directive) fail_expecting("more of the declaration");
  const size_t end = past_piece(rest_, peek().is_word() && peek(1).is("<") ? 1 : 0);
  if (end == kNowhere) throw never_closed(peek());
  take(end);
}

Cursor Cursor::take_initializer() {
  const Cursor start = *this;
  while (!done() && !peek().is_any({",", ";"})) take_piece();
  return Cursor(since(start), peek().text.data());
}

void Cursor::skip_statement() {
  do {
    take_initializer();
  } while (accept(","));
  accept(";");
}

void Cursor::fail(const std::string& cause) const {
  throw Refusal(peek(), cause);
}

void Cursor::fail_expecting(std::string_view what) const {
  if (peek().kind == Token::Kind::directive) {
    fail(
        "it is not known which way this went in the build: keep only the lines that were compiled");
  }
  fail("expected " + std::string(what) + (done() ? "" : ", not " + in_backticks(peek().text)));
}

std::vector<Tokens> split_arguments(Cursor list) {
  std::vector<Tokens> arguments;
  while (!list.done()) {
    arguments.push_back(list.take_initializer().rest());
    if (arguments.back().empty()) list.fail_expecting("a template argument");
    if (!list.done()) list.expect(",");
  }
  return arguments;
}

}  // namespace cudatap::declarations
