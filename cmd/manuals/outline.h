// The command line as plain values: what the man page and the completions are made from.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace cudatap::manuals {

struct Value {
  enum class Kind { text, choice, file, folder };

  std::string name;
  std::vector<std::string> choices;
};

// One with no names is an operand.
struct Option {
  std::vector<std::string> names;
  // Empty for a flag.
  std::optional<Value> value;
  std::string meaning;
  // The default, or empty.
  std::string usual;
  bool is_required = false;
  // Of an operand.
  bool repeats = false;

  // What a shell can offer for the value. It goes by the value's name, and an operand is a file
  // unless that says otherwise.
  Value::Kind kind() const {
    if (!value) return Value::Kind::text;
    if (!value->choices.empty()) return Value::Kind::choice;
    if (value->name == "DIR") return Value::Kind::folder;
    const bool is_file =
        names.empty() ? value->name != "OPERAND" : value->name == "FILE" || value->name == "CMD";
    return is_file ? Value::Kind::file : Value::Kind::text;
  }
};

struct Command {
  std::string name;
  std::string summary;
  std::vector<Option> operands;
  std::vector<Option> options;
  // Both are lines.
  std::vector<std::string> notes;
  std::vector<std::string> example;
  bool starts_program = false;
};

struct Outline {
  std::string version;
  Command top;
  std::vector<Command> verbs;
};

}  // namespace cudatap::manuals
