// Options and kinds of values that several verbs have.
#pragma once

#include <CLI/CLI.hpp>

#include <string>
#include <vector>

namespace cudatap {

// These two rewrite an option's text as plain digits, or return what is wrong with it.
std::string read_whole_number(std::string& text);
std::string read_size(std::string& text);
// To nanoseconds.
std::string read_seconds(std::string& text);

// `whose` value --rtol is a share of.
void add_tolerance_options(CLI::App& parser, double& rtol, double& atol, const std::string& whose);
void add_signature_option(CLI::App& parser, std::vector<std::string>& signatures);

// Whether the word after this option is its value.
bool takes_value(const CLI::App& parser, const std::string& name);

}  // namespace cudatap
