#include "cmd/diff/ignore_rules.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "cmd/input/text_file.h"
#include "common/base/error.h"
#include "common/base/printable.h"
#include "common/base/trimmed.h"

namespace cudatap::diff {
namespace {

constexpr std::string_view kBlanks = " \t";
// Far more than anyone edits. It stops a run file or a device that was given by mistake.
constexpr size_t kLargestIgnoreFile = size_t{1} << 20;

struct Form {
  std::string_view word;
  Topic topic;
  std::string_view usage;
};

constexpr auto kForms = std::to_array<Form>({
    {"kernel", Topic::kernel, "kernel REGEX"},
    {"launch", Topic::launch, "launch in REGEX"},
    {"trials", Topic::trials, "trials"},
    {"grid", Topic::grid, "grid [in REGEX]"},
    {"block", Topic::block, "block [in REGEX]"},
    {"shared", Topic::shared, "shared [in REGEX]"},
    {"cooperative", Topic::cooperative, "cooperative [in REGEX]"},
    {"device", Topic::device, "device [in REGEX]"},
    {"stream", Topic::stream, "stream [in REGEX]"},
    {"attribute", Topic::attribute, "attribute NAME [in REGEX]"},
    {"argument", Topic::argument,
     "argument WHICH [in REGEX], with WHICH as in 1, seed, cfg.dt, 1+0x8 or 1+0x8..0x10"},
    {"constant", Topic::constant,
     "constant WHICH [in REGEX], with WHICH as in scale, weights[3] or weights+0x8..0x10"},
    {"input", Topic::input, "input [argument WHICH | constant WHICH] [in REGEX]"},
    {"output", Topic::output, "output [argument WHICH | constant WHICH] [in REGEX]"},
    {"buffer", Topic::buffer, "buffer [argument WHICH | constant WHICH] [in REGEX]"},
    {"result", Topic::result, "result [in REGEX]"},
    {"code", Topic::code, "code [in REGEX]"},
    {"exit", Topic::exit, "exit"},
    {"finding", Topic::finding, "finding KIND [argument WHICH | constant WHICH] [in REGEX]"},
});

std::string_view take_word(std::string_view& text) {
  const std::string_view word = text.substr(0, text.find_first_of(kBlanks));
  text = trimmed(text.substr(word.size()), kBlanks);
  return word;
}

std::string in_quotes(std::string_view text) {
  constexpr size_t kShown = 60;
  return "'" + printable(text.substr(0, kShown)) + (text.size() > kShown ? "...'" : "'");
}

// A # inside a word is no comment: demangled names have {lambda()#1}.
std::string_view without_comment(std::string_view line) {
  size_t at = line.find('#');
  while (at != std::string_view::npos && at > 0 && kBlanks.find(line[at - 1]) == kBlanks.npos) {
    at = line.find('#', at + 1);
  }
  return trimmed(line.substr(0, at), kBlanks);
}

// Moves what follows the word "in" out of `text`. A variable may have that name too.
std::optional<std::string_view> take_kernels(std::string_view& text) {
  std::string_view last;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view word = take_word(rest);
    const std::string_view before = std::exchange(last, word);
    if (word != "in") continue;
    std::string_view ahead = rest;
    const bool may_be_name = before == "argument" || before == "constant";
    if (may_be_name && (ahead.empty() || take_word(ahead) == "in")) continue;
    text = trimmed(text.substr(0, word.data() - text.data()), kBlanks);
    return rest;
  }
  return std::nullopt;
}

uint32_t number_in(std::string_view text) {
  const bool is_hexadecimal = text.starts_with("0x");
  const std::string_view digits = text.substr(is_hexadecimal ? 2 : 0);
  uint32_t number = 0;
  const auto [end, failure] =
      std::from_chars(digits.begin(), digits.end(), number, is_hexadecimal ? 16 : 10);
  if (failure != std::errc() || end != digits.end()) throw Error(in_quotes(text) + " is no number");
  return number;
}

void check_path(std::string_view path) {
  for (std::string_view rest = path; !rest.empty();) {
    const std::string_view part = rest.substr(0, rest.find_first_of(".[", 1));
    const bool is_member =
        part.size() > 1 && part[0] == '.' && part.find_first_of("]+") == part.npos;
    if (part.starts_with('[') && part.ends_with(']')) {
      number_in(part.substr(1, part.size() - 2));
    } else if (!is_member) {
      throw Error(in_quotes(path) + " does not lead to a member or an element");
    }
    rest.remove_prefix(part.size());
  }
}

Selector selector_in(std::string_view text, bool is_constant) {
  constexpr std::string_view kAnonymous = "(anonymous namespace)";
  Selector selector{is_constant};
  const std::string_view head = text.substr(0, text.find_first_of(".[+"));
  const std::string_view part = text.substr(head.size());
  if (head.empty())
    throw Error(is_constant ? "the constant is missing" : "the argument is missing");
  const bool may_have_blanks =
      is_constant && (head.find(kAnonymous) != head.npos || head.find('<') != head.npos);
  if ((may_have_blanks ? part : text).find_first_of(kBlanks) != text.npos) {
    throw Error(in_quotes(text) + " is more than one word");
  }
  if (!is_constant && (head[0] == '-' || (head[0] >= '0' && head[0] <= '9'))) {
    selector.number = number_in(head);
  } else {
    selector.name = head;
  }
  if (!part.starts_with('+')) {
    check_path(part);
    selector.path = part;
    return selector;
  }
  const size_t dots = part.find("..");
  selector.at = number_in(part.substr(0, dots).substr(1));
  if (dots == part.npos) return selector;
  selector.end = number_in(part.substr(dots + 2));
  if (selector.end <= selector.at)
    throw Error(in_quotes(part) + " has no byte: it ends before the last");
  return selector;
}

std::shared_ptr<const KernelPattern> pattern_in(std::string_view text) {
  if (text.empty()) throw Error("the kernel is missing");
  try {
    return std::make_shared<KernelPattern>(std::string(text));
  } catch (const BadPattern& bad) {
    throw Error(in_quotes(text) + ' ' + bad.flaw);
  }
}

void complete(IgnoreRule& rule, std::string_view rest) {
  const Topic topic = rule.topic;
  if (topic == Topic::kernel) {
    take_word(rest);
    rule.kernels = pattern_in(rest);
    return;
  }
  if (topic != Topic::trials && topic != Topic::exit) {
    const std::optional<std::string_view> kernels = take_kernels(rest);
    if (kernels || topic == Topic::launch) rule.kernels = pattern_in(kernels.value_or(""));
  }
  take_word(rest);
  if (topic == Topic::finding) {
    rule.kind = take_word(rest);
    if (rule.kind.empty()) throw Error("the kind is missing");
  }
  const bool may_select = (topic >= Topic::input && topic <= Topic::buffer) || !rule.kind.empty();
  if (topic == Topic::argument || topic == Topic::constant) {
    rule.selector = selector_in(std::exchange(rest, {}), topic == Topic::constant);
  } else if (topic == Topic::attribute) {
    if (rest.empty()) throw Error("the attribute is missing");
    rule.attribute = std::exchange(rest, {});
  } else if (may_select && !rest.empty()) {
    const std::string_view kind = take_word(rest);
    if (kind != "argument" && kind != "constant") throw Error(in_quotes(kind) + " is out of place");
    rule.selector = selector_in(std::exchange(rest, {}), kind == "constant");
  }
  if (!rest.empty()) throw Error(in_quotes(rest) + " is out of place");
}

IgnoreRule rule_in(std::string_view text, const std::string& source) {
  std::string_view rest = text;
  const std::string_view word = take_word(rest);
  const auto* form = std::ranges::find(kForms, word, &Form::word);
  if (form == kForms.end()) {
    std::string words;
    for (const Form& each : kForms) words += fmt::format(", {}", each.word);
    throw Error(fmt::format("{}: {} starts no rule; the first word is one of {}", source,
                            in_quotes(word), words.substr(2)));
  }
  IgnoreRule rule{source, printable(text), form->topic};
  try {
    complete(rule, text);
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}; the form is: {}", source, error.what(), form->usage));
  }
  return rule;
}

}  // namespace

IgnoreRules::IgnoreRules(const std::vector<std::string>& paths) {
  for (const std::string& path : paths) {
    const std::string name = path == "-" ? "standard input" : printable(path);
    const input::SizeLimit limit{kLargestIgnoreFile, "1 MiB; is it the right file?"};
    parse(input::read_text(path, "the ignore file " + name, limit), name);
  }
}

void IgnoreRules::parse(std::string_view text, const std::string& name) {
  constexpr uint64_t kLargestPatterns = uint64_t{128} << 20;
  uint64_t compiled = 0;
  has_unended_line_ |= !text.empty() && !text.ends_with('\n');
  for (size_t number = 1; !text.empty(); ++number) {
    std::string line(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    // A rule that is pasted from a web page has no-break spaces.
    for (size_t at = 0; (at = line.find("\u00a0", at)) != line.npos;) line.replace(at, 2, " ");
    const std::string_view rule = without_comment(line);
    if (rule.empty()) continue;
    const IgnoreRule& added =
        rules_.emplace_back(rule_in(rule, fmt::format("{}:{}", name, number)));
    if (added.kernels && (compiled += added.kernels->compiled_size()) > kLargestPatterns) {
      throw Error(added.source +
                  ": the file's patterns take more than 128 MiB; use fewer or simpler ones");
    }
  }
}

}  // namespace cudatap::diff
