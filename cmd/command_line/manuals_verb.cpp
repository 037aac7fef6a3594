// `write-manuals`, which reads the outline of the command line off the parser.

#include <memory>
#include <sstream>

#include "cmd/command_line/verbs.h"
#include "cmd/manuals/manuals.h"

namespace cudatap {
namespace {

// CLI11 puts what its validators say behind the name, as in "TEXT:{auto,on,off}".
manuals::Value value_from(const std::string& type_name) {
  manuals::Value value{.name = type_name.substr(0, type_name.find(':'))};
  if (const size_t open = type_name.find(":{"); open != std::string::npos) {
    const size_t first = open + 2;
    value.choices =
        CLI::detail::split(type_name.substr(first, type_name.find('}', first) - first), ',');
  }
  return value;
}

manuals::Option outline_of_option(const CLI::Option& given) {
  manuals::Option option{.meaning = given.get_description(),
                         .usual = given.get_default_str(),
                         .is_required = given.get_required()};
  for (const std::string& name : given.get_snames()) option.names.push_back("-" + name);
  for (const std::string& name : given.get_lnames()) option.names.push_back("--" + name);
  if (given.get_positional()) {
    option.value = manuals::Value{.name = given.get_name(true)};
    option.repeats = given.get_items_expected_max() > 1;
  } else if (given.get_items_expected_min() > 0) {
    option.value = value_from(given.get_type_name());
  }
  return option;
}

manuals::Command outline_of_command(const CLI::App& parser) {
  manuals::Command command{.name = parser.get_name(), .summary = parser.get_description()};
  for (const CLI::Option* option : parser.get_options()) {
    if (option->get_group().empty()) continue;
    (option->get_positional() ? command.operands : command.options)
        .push_back(outline_of_option(*option));
  }
  std::istringstream footer(parser.get_footer());
  bool is_example = false;
  for (std::string line; std::getline(footer, line);) {
    if (line.starts_with("Example:") || line.starts_with("Examples:")) {
      is_example = true;
      line.erase(0, line.find(':') + 1);
    }
    if (CLI::detail::trim(line).empty()) continue;
    (is_example ? command.example : command.notes).push_back(line);
  }
  return command;
}

}  // namespace

Verb add_write_manuals(CLI::App& app, const std::vector<Verb>& verbs) {
  auto folder = std::make_shared<std::string>();
  CLI::App* parser = app.add_subcommand("write-manuals")->group("");
  parser->add_option("SHARE", *folder)->required();
  return {parser, [folder, &app, &verbs] {
            manuals::Outline outline{.version = CUDATAP_VERSION, .top = outline_of_command(app)};
            for (const Verb& verb : verbs) {
              if (verb.parser->get_group().empty()) continue;
              outline.verbs.push_back(outline_of_command(*verb.parser));
              outline.verbs.back().starts_program = verb.starts_program;
            }
            manuals::write_all(outline, *folder);
            return 0;
          }};
}

}  // namespace cudatap
