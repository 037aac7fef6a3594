#include "cmd/declarations/signature_text.h"

#include <algorithm>
#include <functional>

#include "cmd/input/text_file.h"

namespace cudatap::declarations {
namespace {

constexpr size_t kLongestText = size_t{1} << 20;
// On each side of the caret.
constexpr size_t kShownBytes = 60;

// A byte for a column, and nothing that a terminal would obey.
std::string in_columns(std::string_view text) {
  std::string shown(text);
  for (char& c : shown) {
    if (c == '\t' || c == '\r') c = ' ';
    if (c < ' ' || c > '~') c = '?';
  }
  return shown;
}

}  // namespace

SignatureText::SignatureText(const std::string& argument) : text_(argument) {
  if (!argument.starts_with('@')) return;
  path_ = argument.substr(1);
  try {
    text_ = input::read_text(
        path_, path_,
        {kLongestText, "1 MiB: give only the declarations of the kernels and their types"});
  } catch (const Error& error) {
    throw Error(std::string("--signature: ") + error.what());
  }
}

bool SignatureText::holds(const char* place) const {
  return std::less_equal<>()(text_.data(), place) &&
         std::less_equal<>()(place, text_.data() + text_.size());
}

std::string SignatureText::explain(const Refusal& refusal) const {
  const size_t at = refusal.place() - text_.data();
  std::string_view before = text().substr(0, at);
  const size_t line = std::ranges::count(before, '\n') + 1;
  before.remove_prefix(line == 1 ? 0 : before.rfind('\n') + 1);
  const std::string_view after = text().substr(at, text().find('\n', at) - at);

  std::string shown = before.size() > kShownBytes ? "  ..." : "  ";
  shown += in_columns(before.substr(before.size() - std::min(before.size(), kShownBytes)));
  const std::string caret = std::string(shown.size(), ' ') + '^';
  shown += in_columns(after.substr(0, kShownBytes)) + (after.size() > kShownBytes ? "..." : "");

  std::string where = "--signature";
  if (!path_.empty()) where += " @" + path_;
  if (!path_.empty() || text().find('\n') != kNowhere) where += ", line " + std::to_string(line);
  return where + ": " + refusal.what() + '\n' + shown + '\n' + caret;
}

}  // namespace cudatap::declarations
