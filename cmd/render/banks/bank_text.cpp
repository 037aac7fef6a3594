#include "cmd/render/banks/bank_text.h"

#include <fmt/core.h>

#include <algorithm>

#include "cmd/render/launch_text.h"
#include "cmd/types/value.h"
#include "cmd/wording/counts.h"

namespace cudatap::render {
namespace {

using banks::Entry;
using banks::Explanation;
using Origin = Entry::Origin;

constexpr size_t kIndent = 2;
constexpr size_t kKernelWidth = 200;
constexpr size_t kNameWidth = 60;
constexpr size_t kTypeWidth = 32;
constexpr size_t kValueWidth = 200;

std::string operand_of(const Entry& entry) {
  return types::format_operand(entry.bank, entry.offset);
}

std::string bits_in_words(const Entry& entry) {
  if (entry.bit_size == 1) return fmt::format("bit {}", entry.bit_offset);
  return fmt::format("bits {} to {}", entry.bit_offset, entry.bit_offset + entry.bit_size - 1);
}

const char* origin_in_a_word(Origin origin) {
  static constexpr const char* kWords[] = {
      "recorded", "derived", "cubin", "initial", "measured", "in the copy", "not recorded", "", ""};
  return kWords[static_cast<size_t>(origin)];
}

std::string origin_in_words(const Entry& entry) {
  static constexpr const char* kWords[] = {
      "recorded at the launch",
      "derived from the launch's configuration",
      "from the cubin",
      "the initial value, which the program may change",
      "measured inside the kernel",
      "measured in the kernel's patched copy. The original may have another value, since "};
  return fmt::format("{}{}{}", kWords[static_cast<size_t>(entry.origin)], entry.why,
                     entry.guessed ? "; it has no type, so the reading is a guess" : "");
}

std::string from(run::Source source, std::string_view what = "") {
  if (source == run::Source::none) return "";
  return fmt::format(" ({}from {})", what, types::source_in_words(source));
}

std::string variable_in_words(const Entry& entry) {
  if (!entry.argument) return entry.variable + ", a __constant__ variable";
  if (entry.name_source == run::Source::none) return entry.variable + ", whose name is unknown";
  return fmt::format("{}, argument {}{}", entry.variable, *entry.argument,
                     from(entry.name_source, "name "));
}

void add_details(const Entry& entry, Page& page) {
  std::vector<Row> rows;
  const auto add = [&rows](const char* label, std::string text, Ink ink = Ink::plain) {
    if (!text.empty()) rows.push_back({{label, Ink::faint}, {std::move(text), ink}});
  };
  add(entry.is_neighbour ? "same word" : "name", name_in_words(entry), Ink::bold);
  if (entry.kind == Entry::Kind::driver_field) {
    add("what", "a field of the driver: " + entry.meaning);
  } else {
    add("what", entry.variable.empty() ? entry.meaning : "");
  }
  if (!entry.variable.empty()) add("variable", variable_in_words(entry));
  if (!entry.type.empty()) add("type", entry.type + from(entry.type_source));
  add("place",
      fmt::format("{}, {}", operand_of(entry),
                  entry.bit_size != 0 ? bits_in_words(entry) : count_of(entry.size, "byte")));
  if (entry.value) {
    add("value", *entry.value, Ink::bold);
    add("known", origin_in_words(entry));
  } else if (entry.origin == Origin::not_recorded) {
    add("value", "not recorded: " + entry.why, Ink::yellow);
  } else if (entry.origin == Origin::no_launch) {
    add("value", "none without a launch");
  }
  if (entry.part) {
    add("read",
        fmt::format("only {}{}{}{}", entry.part->name.ends_with("half") ? "its " : "",
                    entry.part->name, entry.part->bits.empty() ? "" : ": ", entry.part->bits));
  }
  add("cuda-gdb", entry.command);
  page.table(std::move(rows), kIndent);
}

Row row_of(const Entry& entry) {
  std::string type = clipped(entry.type, kTypeWidth);
  if (entry.bit_size != 0) type += ", " + bits_in_words(entry);
  const bool is_faint = entry.kind == Entry::Kind::padding || entry.kind == Entry::Kind::unlisted ||
                        entry.kind == Entry::Kind::unnamed_driver_field;
  const Ink ink = is_faint ? Ink::faint : Ink::plain;
  // The reason is the same for all of the driver's fields.
  const bool tells_why = entry.why != banks::kSetByDriver;
  return {{operand_of(entry), ink},
          {std::to_string(entry.size), ink},
          {clipped(name_in_words(entry), kNameWidth), ink},
          {std::move(type)},
          {origin_in_a_word(entry.origin), Ink::faint},
          entry.value ? Cell{clipped(*entry.value, kValueWidth)}
                      : Cell{tells_why ? entry.why : "", Ink::faint}};
}

void add_table(std::span<const Entry> entries, bool with_commands, Page& page) {
  const auto has_origin = [](const Entry& entry) { return entry.origin < Origin::no_launch; };
  std::vector<Row> rows(1);
  for (const char* name : {"operand", "size", "name", "type", "known", "value"}) {
    rows.front().push_back({name, Ink::faint});
  }
  if (std::ranges::none_of(entries, has_origin)) rows.front().resize(rows.front().size() - 2);
  for (const Entry& entry : entries) {
    rows.push_back(row_of(entry));
    if (with_commands) rows.push_back({{}, {}, {entry.command, Ink::faint}});
  }
  page.table(std::move(rows), kIndent);
}

void add_indexed(const Explanation& explanation, Page& page) {
  const banks::Operand& operand = explanation.operand;
  const std::string index = operand.index.empty() ? "the register" : operand.index;
  if (explanation.target) {
    page.line(
        explanation.is_certain
            ? fmt::format("  {} is not recorded. It chooses a place in this:", index)
            : fmt::format("  {} is not recorded. By the rest of the operand, this is a guess:",
                          index));
    add_details(*explanation.target, page);
    if (explanation.is_certain) return;
    page.line();
    page.line("  The register may hold a part of the offset, and so reach any of these:");
  } else {
    page.line(fmt::format("  {} is not recorded. It can reach any of these:", index));
  }
  add_table(explanation.entries, false, page);
  if (explanation.entries.size() > 1 && operand.bank) {
    page.line("  `cudatap sass` follows the register through the code, and can often tell which.");
  }
}

void add_operand(const Explanation& explanation, Page& page) {
  const banks::Operand& operand = explanation.operand;
  std::string heading = operand_in_words(operand);
  if (operand.width != 0) heading += fmt::format(", {}", count_of(operand.width, "byte"));
  page.line(fmt::format("{}: {}", heading, brief(explanation)), Ink::bold);
  if (explanation.indexed) return add_indexed(explanation, page);
  for (const Entry& entry : explanation.entries) {
    if (&entry != &explanation.entries.front()) page.line();
    add_details(entry, page);
  }
}

}  // namespace

void add_bank_heading(const banks::BankMap& map, const std::vector<std::string>& remarks,
                      Page& page) {
  const banks::Subject& subject = map.subject();
  page.line(fmt::format(
      "{}: {}, sm_{}",
      subject.launch != nullptr ? fmt::format("launch {}", subject.launch->n) : "no launch",
      clipped(subject.typed.kernel_name(subject.kernel.id), kKernelWidth),
      subject.module().sm.value_or(0)));
  add_notes(remarks, page);
}

void add_bank_map(const banks::BankMap& map, Page& page) {
  const banks::Subject& subject = map.subject();
  const std::string sources = types::sources_of(subject.typed, subject.kernel.id);
  if (!sources.empty()) page.line("types: " + sources);
  if (subject.measured) {
    page.line(
        "in the copy: measured in the kernel's patched copy; the original may have another value");
  }
  const std::vector<Entry> rows = map.rows();
  auto first = rows.begin();
  for (const banks::Range& range : map.ranges()) {
    const auto last = std::find_if(first, rows.end(), [&range](const Entry& entry) {
      return entry.bank != range.bank || entry.offset >= range.offset + range.size;
    });
    page.line();
    page.line(fmt::format("bank {}: {}", range.bank, range.content), Ink::bold);
    add_table({first, last}, false, page);
    first = last;
  }
}

void add_bank_answer(const banks::Answer& answer, Page& page) {
  page.line();
  if (answer.is_operand) return add_operand(answer.explanation, page);
  const std::vector<Entry>& entries = answer.explanation.entries;
  page.line(fmt::format("{}: {}", answer.question, operand_of(entries.front())), Ink::bold);
  if (entries.size() == 1) return add_details(entries.front(), page);
  add_table(entries, true, page);
}

}  // namespace cudatap::render
