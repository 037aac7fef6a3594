#include "cmd/other_code/build_options.h"

#include <algorithm>
#include <array>

#include "common/base/checked_reader.h"
#include "common/base/take_until.h"
#include "common/base/trimmed.h"
#include "common/cubin/elf.h"
#include "common/cubin/find_section.h"

namespace cudatap::other_code {
namespace {

struct PtxasOption {
  enum class Effect { none, code, debug_code };

  std::string_view name;
  std::string_view short_name;
  bool has_value;
  Effect effect;
};

constexpr std::string_view kLevelOption = "opt-level";
constexpr std::string_view kDebugOption = "device-debug";
constexpr std::string_view kLinesOption = "generate-line-info";

constexpr auto kPtxasOptions = std::to_array<PtxasOption>({
    {kLevelOption, "O", true, PtxasOption::Effect::code},
    {"maxrregcount", "maxrregcount", true, PtxasOption::Effect::code},
    {"maxntid", "maxntid", true, PtxasOption::Effect::code},
    {"minnctapersm", "minnctapersm", true, PtxasOption::Effect::code},
    {"register-usage-level", "regUsageLevel", true, PtxasOption::Effect::code},
    {"fmad", "fmad", true, PtxasOption::Effect::code},
    {"def-load-cache", "dlcm", true, PtxasOption::Effect::code},
    {"def-store-cache", "dscm", true, PtxasOption::Effect::code},
    {"force-load-cache", "flcm", true, PtxasOption::Effect::code},
    {"force-store-cache", "fscm", true, PtxasOption::Effect::code},
    {kDebugOption, "g", false, PtxasOption::Effect::debug_code},
    {"dont-merge-basicblocks", "no-bb-merge", false, PtxasOption::Effect::debug_code},
    {"return-at-end", "ret-end", false, PtxasOption::Effect::debug_code},
    {kLinesOption, "lineinfo", false, PtxasOption::Effect::none},
    {"gpu-name", "arch", true, PtxasOption::Effect::none},
    {"machine", "m", true, PtxasOption::Effect::none},
    {"output-file", "o", true, PtxasOption::Effect::none},
    {"verbose", "v", false, PtxasOption::Effect::none},
    {"warning-as-error", "Werror", false, PtxasOption::Effect::none},
    {"disable-warnings", "w", false, PtxasOption::Effect::none},
});

struct SpelledOption {
  // Null if it is not in the table.
  const PtxasOption* option = nullptr;
  // Empty if it is in the next word.
  std::string_view value;
};

SpelledOption option_in(std::string_view word) {
  if (!word.starts_with('-')) return {};
  word.remove_prefix(word.starts_with("--") ? 2 : 1);
  std::string_view name = take_until(word, "=");
  // As nvcc spells it
  if (name == "G") name = "g";
  // "-O3" and "-m64"
  if (name.size() > 1 && name[1] >= '0' && name[1] <= '9') {
    word = name.substr(1);
    name = name.substr(0, 1);
  }
  for (const PtxasOption& option : kPtxasOptions) {
    if (name == option.name || name == option.short_name) return {&option, word};
  }
  return {};
}

bool is_plain_value(std::string_view value) {
  return !value.empty() &&
         value.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789,") == std::string_view::npos;
}

bool has_option(const std::vector<std::string>& words, std::string_view name) {
  return std::ranges::any_of(words, [name](const std::string& word) {
    const PtxasOption* option = option_in(word).option;
    return option != nullptr && option->name == name;
  });
}

}  // namespace

BuildOptions parse_build_options(std::string_view line) {
  const auto next_word = [&line] {
    line = trimmed(line);
    return take_until(line, " ");
  };
  BuildOptions options;
  for (std::string_view word = next_word(); !word.empty(); word = next_word()) {
    auto [option, value] = option_in(word);
    if (option != nullptr && option->has_value && value.empty()) value = next_word();
    // The input's name stands among them.
    if (option == nullptr ? !word.starts_with('-') : option->effect == PtxasOption::Effect::none) {
      continue;
    }
    if (option == nullptr || (option->has_value && !is_plain_value(value))) {
      options.unknown.emplace_back(word);
      continue;
    }
    std::string& spelled = options.known.emplace_back("--").append(option->name);
    if (option->has_value) spelled.append("=").append(value);
  }
  return options;
}

BuildOptions build_options_of(Bytes cubin) {
  // An ELF note. The last four members are offsets in the strings that follow.
  struct ToolNote {
    uint32_t owner_size, size, type;
    std::array<char, 12> owner;
    uint32_t version, object, tool, release, branch, options;
  };
  const CubinElf elf(cubin);
  const std::optional<uint32_t> section = find_section(elf, ".note.nv.tkinfo");
  if (!section) return {};
  try {
    CheckedReader reader(elf.section(*section).bytes, "the cubin's note");
    const auto note = reader.next<ToolNote>();
    const CheckedReader strings(reader.take(reader.remaining()), "the cubin's note");
    if (strings.string_at(note.tool) != "ptxas") return {};
    BuildOptions options = parse_build_options(strings.string_at(note.options));
    options.release = strings.string_at(note.release);
    return options;
  } catch (const Error&) {
    return {};  // Its form is not documented, and may change
  }
}

std::vector<std::string> overridden(std::vector<std::string> earlier,
                                    const std::vector<std::string>& wanted) {
  std::erase_if(earlier, [&](const std::string& word) {
    const PtxasOption* option = option_in(word).option;
    return option != nullptr &&
           (has_option(wanted, option->name) ||
            (option->effect == PtxasOption::Effect::debug_code && sets_level(wanted)) ||
            (option->name == kLevelOption && has_option(wanted, kDebugOption)));
  });
  earlier.insert(earlier.end(), wanted.begin(), wanted.end());
  return earlier;
}

bool sets_level(const std::vector<std::string>& options) {
  return has_option(options, kLevelOption) && !has_option(options, kDebugOption);
}

bool asks_for_debug_code(const std::vector<std::string>& options, bool is_for_nvcc) {
  return std::ranges::any_of(options, [is_for_nvcc](const std::string& word) {
    return has_option({word}, kDebugOption) && !(is_for_nvcc && word == "-g");
  });
}

bool asks_for_lines(const std::vector<std::string>& options) {
  return has_option(options, kLinesOption) || has_option(options, kDebugOption);
}

}  // namespace cudatap::other_code
