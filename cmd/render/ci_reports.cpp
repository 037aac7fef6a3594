#include "cmd/render/ci_reports.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/printable.h"

namespace cudatap::render {
namespace {

// Each line ends in a line break.
std::string shown_text(const Outcome& outcome) {
  const std::string lines = printable_lines(outcome.text);
  return lines.empty() || lines.ends_with('\n') ? lines : lines + '\n';
}

// Of text that is printable.
std::string as_xml(std::string_view text) {
  // XML has no way to write the last two.
  static constexpr std::pair<std::string_view, std::string_view> kEscapes[] = {
      {"&", "&amp;"},   {"<", "&lt;"},         {">", "&gt;"},
      {"\"", "&quot;"}, {"\uFFFE", "\\ufffe"}, {"\uFFFF", "\\uffff"}};
  std::string xml;
  while (!text.empty()) {
    const auto* escape = std::ranges::find_if(
        kEscapes, [text](const auto& entry) { return text.starts_with(entry.first); });
    const bool is_plain = escape == std::end(kEscapes);
    xml += is_plain ? text.substr(0, 1) : escape->second;
    text.remove_prefix(is_plain ? 1 : escape->first.size());
  }
  return xml;
}

// Longer than any run of backticks in the text, which therefore cannot end the block.
std::string fence_for(const std::string& text) {
  std::string fence = "```";
  while (text.find(fence) != std::string::npos) fence += fence;
  return fence;
}

std::string junit_case(const std::string& command, const Outcome& outcome) {
  const std::string text = as_xml(shown_text(outcome));
  const std::string body =
      outcome.kind == Outcome::Kind::passed
          ? fmt::format("<system-out>{}</system-out>", text)
          : fmt::format(R"(<{0} message="{1}">{2}</{0}>)",
                        outcome.kind == Outcome::Kind::failed ? "failure" : "error",
                        text.substr(0, text.find('\n')), text);
  return fmt::format(R"(    <testcase classname="{}" name="{}">
      {}
    </testcase>
)",
                     command, as_xml(printable(outcome.subject)), body);
}

}  // namespace

std::string junit_report(const Outcome& outcome) {
  std::string cases = junit_case(outcome.command, outcome);
  for (const Outcome& part : outcome.parts) cases += junit_case(outcome.command, part);
  const auto count = [&](Outcome::Kind kind) {
    return std::ranges::count(outcome.parts, kind, &Outcome::kind) + (outcome.kind == kind ? 1 : 0);
  };
  return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="{}" tests="{}" failures="{}" errors="{}">
{}  </testsuite>
</testsuites>
)",
                     outcome.command, outcome.parts.size() + 1, count(Outcome::Kind::failed),
                     count(Outcome::Kind::trouble), cases);
}

std::string markdown_report(const Outcome& outcome) {
  static constexpr const char* kVerdicts[] = {"passed", "failed", "no verdict"};
  const std::string text = printable(outcome.subject) + "\n\n" + shown_text(outcome);
  return fmt::format("### {0}: {1}\n\n{2}text\n{3}{2}\n", outcome.command,
                     kVerdicts[static_cast<size_t>(outcome.kind)], fence_for(text), text);
}

}  // namespace cudatap::render
