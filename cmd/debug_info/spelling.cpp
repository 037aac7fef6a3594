#include "cmd/debug_info/spelling.h"

#include <algorithm>
#include <vector>

#include "cmd/declarations/spelling.h"
#include "common/base/mangled_name.h"

namespace cudatap::debug_info {
namespace {

using declarations::is_word_character;

constexpr std::string_view kLambda = "{lambda}";
constexpr std::string_view kDeviceLambda = "lambda [] type at line ";

bool is_decimal(char c) {
  return c >= '0' && c <= '9';
}

bool is_integer_word(std::string_view word) {
  return word == "unsigned" || word == "signed" || word == "short" || word == "long" ||
         word == "int" || word == "char" || word == "__int128";
}

// Where the last `wanted` outside all brackets is.
size_t last_outside_brackets(std::string_view name, char wanted) {
  int depth = 0;
  for (size_t at = name.size(); at-- > 0;) {
    if (name[at] == '>' || name[at] == ')' || name[at] == '}') ++depth;
    if (name[at] == '<' || name[at] == '(' || name[at] == '{') --depth;
    if (depth == 0 && name[at] == wanted) return at;
  }
  return std::string_view::npos;
}

class Respeller {
 public:
  explicit Respeller(std::string_view name) : rest_(name) {}

  std::string run() && {
    while (!rest_.empty()) {
      if (rest_.starts_with(kDeviceLambda)) {
        device_lambda();
      } else if (is_word_character(rest_.front())) {
        word();
      } else {
        punctuation();
      }
    }
    return std::move(text_);
  }

 private:
  std::string_view peek_word() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(' '), rest_.size()));
    return {rest_.begin(), std::ranges::find_if_not(rest_, is_word_character)};
  }

  void append_word(std::string_view word) {
    constexpr std::string_view kBeforeSpace = "*&)>";
    if (!text_.empty() && (is_word_character(text_.back()) ||
                           kBeforeSpace.find(text_.back()) != std::string_view::npos)) {
      text_ += ' ';
    }
    text_ += word;
  }

  // "lambda [] type at line 61784, col. 22" counts the lines of a temporary file.
  void device_lambda() {
    rest_.remove_prefix(kDeviceLambda.size());
    const size_t end = rest_.find_first_not_of("0123456789", rest_.find(". ") + 2);
    rest_.remove_prefix(std::min(end, rest_.size()));
    append_word(kLambda);
  }

  void word() {
    std::string_view word = peek_word();
    if (is_integer_word(word)) return integer();
    const bool is_wrapper = is_lambda_wrapper(rest_);
    rest_.remove_prefix(word.size());
    if (word == "struct" || word == "class" || word == "union" || word == "enum") return;
    if (word == "const" || word == "volatile") return qualifier(word);
    if (is_wrapper) {
      skip_template_arguments();
      word = kLambda;
    } else if (word.starts_with("_GLOBAL__N_")) {
      word = "(anonymous namespace)";
    } else if (is_decimal(word.front())) {
      word = word.substr(0, word.find_last_not_of("uUlL") + 1);
    }
    append_word(word);
  }

  void integer() {
    std::string sign;
    std::string width;
    for (std::string_view word; is_integer_word(word = peek_word());
         rest_.remove_prefix(word.size())) {
      if (word.ends_with("signed")) {
        sign = std::string(word) + " ";
      } else if (word != "int") {
        width += (width.empty() ? "" : " ") + std::string(word);
      }
    }
    if (sign == "signed " && width != "char") sign.clear();
    append_word(sign + (width.empty() ? "int" : width));
  }

  // One that follows the name of a type goes before it.
  void qualifier(std::string_view word) {
    const std::string_view before = std::string_view(text_).substr(starts_.back());
    const bool follows_name =
        !before.empty() && !before.ends_with("const") &&
        (is_word_character(before.back()) || before.back() == '>' || before.back() == '}');
    if (follows_name) {
      text_.insert(starts_.back(), std::string(word) + " ");
    } else {
      append_word(word);
    }
  }

  void skip_template_arguments() {
    int depth = 0;
    do {
      depth += (rest_.front() == '<' ? 1 : 0) - (rest_.front() == '>' ? 1 : 0);
      rest_.remove_prefix(1);
    } while (depth > 0 && !rest_.empty());
  }

  void punctuation() {
    const char c = rest_.front();
    rest_.remove_prefix(1);
    if (c == ' ') return;
    // As in "void (*)(int)".
    const bool opens_declarator = rest_.starts_with('*') || rest_.starts_with('&');
    if (c == '{' || (c == '(' && (opens_declarator || rest_.starts_with("anonymous ")))) {
      append_word({&c, 1});
    } else {
      text_ += c;
    }
    if (c == ',') {
      text_ += ' ';
      starts_.back() = text_.size();
    }
    if (c == '<' || c == '(') starts_.push_back(text_.size());
    if ((c == '>' || c == ')') && starts_.size() > 1) starts_.pop_back();
  }

  std::string_view rest_;
  std::string text_;
  // Where in `text_` the current type starts, at each level of brackets.
  std::vector<size_t> starts_{0};
};

}  // namespace

std::string respelled(std::string_view name) {
  const std::string plain = demangle(std::string(name));
  return Respeller(plain).run();
}

std::string_view without_template_arguments(std::string_view name) {
  return name.ends_with('>') ? name.substr(0, last_outside_brackets(name, '<')) : name;
}

std::string_view unqualified(std::string_view name) {
  return name.substr(last_outside_brackets(name, ':') + 1);
}

bool is_lambda_wrapper(std::string_view name) {
  return name.starts_with("__nv_dl_wrapper_t<") || name.starts_with("__nv_hdl_wrapper_t<");
}

}  // namespace cudatap::debug_info
