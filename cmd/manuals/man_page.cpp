// The outline as cudatap(1), in roff.

#include "cmd/manuals/manuals.h"

namespace cudatap::manuals {
namespace {

// roff would set these characters as typography, which a shell does not take back.
std::string roff(const std::string& text) {
  std::string escaped = text.starts_with('.') ? "\\&" : "";
  for (const char c : text) {
    switch (c) {
      case '\\':
        escaped += "\\e";
        break;
      case '-':
        escaped += "\\-";
        break;
      case '\'':
        escaped += "\\(aq";
        break;
      case '`':
        escaped += "\\(ga";
        break;
      case '^':
        escaped += "\\(ha";
        break;
      case '~':
        escaped += "\\(ti";
        break;
      case '\n':
        escaped += ' ';
        break;
      default:
        escaped += c;
    }
  }
  return escaped;
}

std::string roff_bold(const std::string& text) {
  return "\\fB" + roff(text) + "\\fR";
}

std::string roff_value(const Value& value) {
  if (value.choices.empty()) return "\\fI" + roff(value.name) + "\\fR";
  std::string text;
  for (const std::string& choice : value.choices) {
    text += (text.empty() ? "" : "|") + roff_bold(choice);
  }
  return text;
}

std::string roff_usage(const Command& verb) {
  std::string text = roff_bold("cudatap " + verb.name) + " [\\fIOPTIONS\\fR]";
  for (const Option& option : verb.options) {
    if (!option.is_required) continue;
    text += ' ' + roff_bold(option.names.back());
    if (option.value) text += ' ' + roff_value(*option.value);
  }
  for (const Option& operand : verb.operands) {
    const std::string name = roff_value(*operand.value) + (operand.repeats ? "..." : "");
    text += operand.is_required ? ' ' + name : " [" + name + ']';
  }
  if (verb.starts_program) text += " [\\fB\\-\\-\\fR] \\fIPROGRAM\\fR [\\fIARGUMENT\\fR...]";
  return text + '\n';
}

std::string roff_entry(const Option& option) {
  std::string head;
  for (const std::string& name : option.names) head += (head.empty() ? "" : ", ") + roff_bold(name);
  if (option.value) head += (head.empty() ? "" : " ") + roff_value(*option.value);
  const std::string usual = option.usual.empty() ? "" : " (default: " + option.usual + ')';
  return ".TP\n" + head + '\n' + roff(option.meaning + usual) + '\n';
}

std::string roff_ending(const Command& command) {
  std::string text = command.notes.empty() ? "" : ".PP\n";
  for (const std::string& line : command.notes) text += roff(line) + '\n';
  if (command.example.empty()) return text;
  text += ".PP\nExample:\n.RS 2\n.EX\n";
  for (const std::string& line : command.example) text += roff(line) + '\n';
  return text + ".EE\n.RE\n";
}

}  // namespace

std::string man_page(const Outline& outline) {
  std::string page = R"(.TH CUDATAP 1 "" "cudatap )" + outline.version + "\" \"User Commands\"\n";
  // No option is hyphenated, and no line stretched.
  page += ".nh\n.ad l\n.SH NAME\ncudatap \\- " + roff(outline.top.summary) + "\n.SH SYNOPSIS\n";
  for (const Command& verb : outline.verbs) page += roff_usage(verb) + ".br\n";
  page += ".SH OPTIONS\n";
  for (const Option& option : outline.top.options) page += roff_entry(option);
  page += roff_ending(outline.top) + ".SH COMMANDS\n";
  for (const Command& verb : outline.verbs) {
    page += ".SS " + roff(verb.name) + '\n' + roff_usage(verb);
    page += ".PP\n" + roff(verb.summary) + ".\n";
    for (const Option& operand : verb.operands) page += roff_entry(operand);
    for (const Option& option : verb.options) {
      if (option.names.back() != "--help") page += roff_entry(option);
    }
    page += roff_ending(verb);
  }
  return page +
         ".SH SEE ALSO\nThe full manual starts at \\fIshare/doc/cudatap/README.md\\fR, under the "
         "folder that cudatap is installed in.\n";
}

}  // namespace cudatap::manuals
