#include "cmd/command_line/options.h"

#include <charconv>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string_view>

namespace cudatap {
namespace {

// Moves the decimal number that starts `text` out of it. CLI11 would read 010 as octal, and wrap a
// negative number around.
std::optional<uint64_t> take_number(std::string_view& text) {
  uint64_t number = 0;
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), number);
  if (failure != std::errc()) return std::nullopt;
  text = {end, text.end()};
  return number;
}

std::string check_tolerance(const std::string& text) {
  double number = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
  const bool is_sound = failure == std::errc() && end == text.data() + text.size() &&
                        std::isfinite(number) && number >= 0;
  return is_sound ? "" : "'" + text + "' is not a number from 0 up, such as 1e-6";
}

}  // namespace

std::string read_whole_number(std::string& text) {
  std::string_view rest = text;
  const std::optional<uint64_t> number = take_number(rest);
  if (!number || !rest.empty() || *number > INT64_MAX) {
    return "'" + text + "' is not a whole number from 0 to 2^63 - 1";
  }
  text = std::to_string(*number);
  return "";
}

std::string read_size(std::string& text) {
  // Less leaves no room for a launch, and is most likely a size that lacks its unit.
  constexpr uint64_t kSmallest = uint64_t{1} << 10;
  constexpr uint64_t kLargest = uint64_t{1} << 50;
  constexpr std::string_view kUnits = "kmgt";
  const std::string lower = CLI::detail::to_lower(text);
  std::string_view rest = lower;
  const uint64_t number = take_number(rest).value_or(0);
  if (rest.starts_with(' ')) rest.remove_prefix(1);
  size_t shift = 0;
  if (const size_t unit = kUnits.find_first_of(rest.substr(0, 1)); unit != std::string_view::npos) {
    shift = 10 * (unit + 1);
    rest.remove_prefix(rest.substr(1).starts_with('i') ? 2 : 1);
  }
  if ((!rest.empty() && rest != "b") || number > kLargest >> shift || number << shift < kSmallest) {
    return "'" + text + "' is not a size from 1K to 1024T: give a whole number, as in 500M or 2G";
  }
  text = std::to_string(number << shift);
  return "";
}

std::string read_seconds(std::string& text) {
  constexpr double kMostSeconds = 1e9;
  double seconds = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), seconds);
  if (failure != std::errc() || end != text.data() + text.size() ||
      !(seconds >= 0 && seconds <= kMostSeconds)) {
    return "'" + text + "' is not a number of seconds, such as 30 or 0.5";
  }
  text = std::to_string(static_cast<uint64_t>(std::ceil(seconds * 1e9)));
  return "";
}

void add_tolerance_options(CLI::App& parser, double& rtol, double& atol, const std::string& whose) {
  const CLI::Validator is_tolerance(check_tolerance, "");
  parser.add_option("--rtol", rtol, "Let floats differ by this share of " + whose + " value")
      ->type_name("X")
      ->check(is_tolerance);
  parser.add_option("--atol", atol, "Let floats differ by this much")
      ->type_name("X")
      ->check(is_tolerance);
}

void add_signature_option(CLI::App& parser, std::vector<std::string>& signatures) {
  parser
      .add_option("--signature", signatures,
                  "Types that the program does not tell, as C++ declarations or @FILE")
      ->type_name("TEXT")
      ->allow_extra_args(false);
}

bool takes_value(const CLI::App& parser, const std::string& name) {
  const CLI::Option* option = parser.get_option_no_throw(name);
  return option != nullptr && option->get_items_expected_min() > 0;
}

}  // namespace cudatap
