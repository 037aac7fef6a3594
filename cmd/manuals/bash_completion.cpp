// The outline as a completion for bash: a table of each verb, and a fixed script that reads it.

#include "cmd/manuals/manuals.h"
#include "cmd/wording/quoting.h"

namespace cudatap::manuals {
namespace {

// It needs the package bash-completion only to complete the recorded program's own arguments.
constexpr const char* kBashScript = R"bash(
# _cudatap_offer KIND: a kind that is none of these lists its choices behind an equals sign.
_cudatap_offer() {
  case $1 in
    file) compopt -o default ;;
    folder) compopt -o dirnames ;;
    =*) mapfile -t COMPREPLY < <(compgen -W "${1#=}" -- "$word") ;;
  esac
}

# _cudatap_program INDEX: of the word that names the program.
_cudatap_program() {
  if (($1 == COMP_CWORD)) && [[ $word != [.~]* && $word != */* ]]; then
    mapfile -t COMPREPLY < <(compgen -c -- "$word")
  elif (($1 < COMP_CWORD)) && declare -F _command_offset >/dev/null; then
    _command_offset "$1"
  else
    _cudatap_offer file
  fi
}

_cudatap() {
  local word=$2 at=2 given=0 name has_options=1
  # An operand's kind that ends in dots repeats. A flag's kind is "flag".
  local -a operands=()
  local -A options=()
  COMPREPLY=()
  if ((COMP_CWORD == 1)); then
    _cudatap_table ''
  else
    _cudatap_table "${COMP_WORDS[1]}"
  fi

  # Bash also splits at = and :, so which words belong together is read off the line.
  local -a is_attached=()
  local index rest=$COMP_LINE
  for ((index = 0; index <= COMP_CWORD; index++)); do
    [[ $rest == [[:space:]]* ]] || is_attached[index]=1
    rest=${rest#*"${COMP_WORDS[index]}"}
  done

  while ((at < COMP_CWORD)); do
    name=${COMP_WORDS[at]}
    if ((has_options)) && [[ $name == -- ]]; then
      has_options=0
    elif ((has_options)) && [[ $name == -?* ]]; then
      # In a cluster such as -qo, the last option takes the value.
      while [[ $name == -[!-]?* && ${options[${name:0:2}]-} == flag ]]; do name=-${name:2}; done
      if [[ ${options[$name]-flag} != flag ]]; then
        ((++at))
        while ((at < COMP_CWORD)) && [[ ${is_attached[at + 1]-} ]]; do ((++at)); done
        if ((at == COMP_CWORD)); then
          _cudatap_offer "${options[$name]}"
          return
        fi
      fi
    elif [[ ${operands[given]-} == program ]]; then
      _cudatap_program "$at"
      return
    elif [[ ${operands[given]-} != *... && ! ${is_attached[at + 1]-} ]]; then
      ((++given))
    fi
    ((++at))
  done

  local kind=${operands[given]-}
  if ((has_options)) && [[ $word == -* || ! $kind ]]; then
    _cudatap_offer "=${!options[*]}"
  elif [[ $kind == program ]]; then
    _cudatap_program "$COMP_CWORD"
  else
    _cudatap_offer "${kind%...}"
  fi
}

complete -F _cudatap cudatap
)bash";

std::string bash_kind(const Option& option) {
  if (!option.value) return "flag";
  if (option.kind() == Value::Kind::file) return "file";
  if (option.kind() == Value::Kind::folder) return "folder";
  std::string choices;
  for (const std::string& choice : option.value->choices) choices += ' ' + choice;
  return choices.empty() ? "text" : quoted_for_shell('=' + choices.substr(1));
}

std::string bash_case(const std::string& pattern, const std::string& operands,
                      const Command& command) {
  std::string text = "    " + pattern + ")\n      operands=(" + operands + " )\n      options=(\n";
  for (const Option& option : command.options) {
    for (const std::string& name : option.names) {
      text += "        [" + name + "]=" + bash_kind(option) + '\n';
    }
  }
  return text + "      )\n      ;;\n";
}

}  // namespace

std::string bash_completion(const Outline& outline) {
  std::string script = "# bash completion for cudatap " + outline.version +
                       ", written by its build.\n\n_cudatap_table() {\n  case $1 in\n";
  std::string names;
  for (const Command& verb : outline.verbs) {
    std::string operands = verb.starts_program ? " program" : "";
    for (const Option& operand : verb.operands) {
      operands += ' ' + bash_kind(operand) + (operand.repeats ? "..." : "");
    }
    script += bash_case(verb.name, operands, verb);
    names += ' ' + verb.name;
  }
  script += bash_case("''", " '=" + names + "'", outline.top);
  return script + "  esac\n}\n" + kBashScript;
}

}  // namespace cudatap::manuals
