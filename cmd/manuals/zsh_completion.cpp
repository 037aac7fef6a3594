// The outline as a completion for zsh, which is one call of _arguments for each verb.

#include <cstring>

#include "cmd/manuals/manuals.h"
#include "cmd/wording/quoting.h"

namespace cudatap::manuals {
namespace {

// For a part of a specification of _arguments.
std::string zsh_part(const std::string& text) {
  std::string escaped;
  for (const char c : text) escaped.append(std::strchr("[]:\\", c) != nullptr ? "\\" : "") += c;
  return escaped;
}

std::string zsh_value(const Option& option) {
  const std::string start = ':' + zsh_part(option.value->name) + ':';
  if (option.kind() == Value::Kind::file) return start + "_files";
  if (option.kind() == Value::Kind::folder) return start + "_files -/";
  std::string choices;
  for (const std::string& choice : option.value->choices) choices += ' ' + choice;
  return start + (choices.empty() ? " " : '(' + choices.substr(1) + ')');
}

std::string zsh_line(const std::string& specification) {
  return " \\\n      " + quoted_for_shell(specification);
}

// Any option is offered again, since some may be repeated.
std::string zsh_options(const Command& command) {
  std::string text;
  for (const Option& option : command.options) {
    for (const std::string& name : option.names) {
      std::string specification = '*' + name;
      if (option.value) specification += name.starts_with("--") ? '=' : '+';
      specification += '[' + zsh_part(option.meaning) + ']';
      if (option.value) specification += zsh_value(option);
      text += zsh_line(specification);
    }
  }
  return text;
}

std::string zsh_case(const Command& verb) {
  std::string text = "  " + verb.name + ")\n    _arguments -s -S" + zsh_options(verb);
  for (const Option& operand : verb.operands) {
    text += zsh_line((operand.repeats ? "*" : "") + zsh_value(operand));
  }
  if (verb.starts_program) {
    text += zsh_line("(-):PROGRAM:_command_names -e") + zsh_line("*::ARGUMENT:_normal");
  }
  return text + "\n    ;;\n";
}

}  // namespace

std::string zsh_completion(const Outline& outline) {
  std::string script = "#compdef cudatap\n# zsh completion for cudatap " + outline.version +
                       ", written by its build.\n\nlocal -a verbs=(\n";
  for (const Command& verb : outline.verbs) {
    script += "  " + quoted_for_shell(verb.name + ':' + verb.summary) + '\n';
  }
  script += ")\n\nif ((CURRENT == 2)); then\n  _arguments" + zsh_options(outline.top) +
            zsh_line(":COMMAND:{_describe command verbs}") +
            "\n  return\nfi\n\nshift words\n((CURRENT--))\ncase $words[1] in\n";
  for (const Command& verb : outline.verbs) script += zsh_case(verb);
  return script + "esac\n";
}

}  // namespace cudatap::manuals
