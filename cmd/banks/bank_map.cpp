#include "cmd/banks/bank_map.h"

#include <fmt/core.h>
#include <fmt/format.h>

#include <algorithm>

#include "cmd/banks/driver_fields.h"
#include "cmd/banks/driver_part.h"
#include "cmd/banks/indexed.h"
#include "cmd/banks/regions.h"
#include "cmd/banks/variables.h"
#include "cmd/run_file/measurements.h"
#include "cmd/types/scalar.h"
#include "cmd/types/value.h"
#include "cmd/wording/nearest_names.h"
#include "common/base/checked_reader.h"
#include "common/base/error.h"
#include "common/cubin/sass.h"

namespace cudatap::banks {
namespace {

using types::kWordSize;

std::string why_no_layout(const types::TypedRun& typed, const run::Kernel& kernel) {
  const CodeSource source = typed.run().modules[kernel.module].source;
  if (source == CodeSource::ptx) {
    return "the driver compiled it from PTX, and the run lacks the result. Record again with "
           "--cupti on, or build for this GPU's architecture";
  }
  if (source == CodeSource::unknown) {
    return "the run lacks its code. Record again with --cupti on, or give the program's file with "
           "--kernel for the static part";
  }
  const std::vector<std::string> remarks = typed.remarks(kernel.id);
  if (!remarks.empty()) return fmt::format("{}", fmt::join(remarks, "; "));
  return "the run does not store them. Give its cubin with --kernel for the static part";
}

const run::BankLayout& layout_of(const types::TypedRun& typed, const run::Kernel& kernel) {
  if (kernel.banks) return *kernel.banks;
  throw Error(fmt::format("the banks of {} are unknown: {}", typed.kernel_name(kernel.id),
                          why_no_layout(typed, kernel)));
}

std::unique_ptr<Subject> subject_of(const types::TypedRun& typed, run::Id id,
                                    const run_file::Launch* launch,
                                    const run_file::Bank* initial_constants) {
  const run::Kernel& kernel = typed.run().kernels[id];
  return std::make_unique<Subject>(
      Subject{typed, kernel, layout_of(typed, kernel), launch, initial_constants,
              launch != nullptr ? launch->params() : run_file::Bank{}});
}

std::unique_ptr<Subject> with_measurement(std::unique_ptr<Subject> subject) {
  if (subject->launch != nullptr && !measured_parts(subject->run(), *subject->launch).empty()) {
    subject->measured = std::make_unique<Measurement>(subject->run(), *subject->launch);
  }
  return subject;
}

std::string part_name(const Entry& entry, uint32_t at, uint32_t size) {
  if (size * 2 == entry.size && at % size == 0 && size >= 2 && size <= run_file::kAddressSize) {
    return at == 0 ? "low half" : "high half";
  }
  return size == 1 ? fmt::format("byte {}", at) : fmt::format("bytes {} to {}", at, at + size - 1);
}

void mark_part(Entry& entry, const Access& access) {
  const uint32_t at = std::max(access.offset, entry.offset) - entry.offset;
  const uint32_t size = std::min(access.end(), entry.end()) - entry.offset - at;
  if (size == entry.size || entry.kind == Entry::Kind::padding) return;
  entry.part = {part_name(entry, at, size), at, size};
  if (entry.bytes.size() == entry.size) {
    entry.part->bits =
        types::format_scalar(run::TypeKind::opaque, Bytes(entry.bytes).subspan(at, size));
  }
}

// With no width, an operand stands for the field at its offset, and may read the rest of its word.
void mark_word(std::vector<Entry>& entries, const Access& word, uint32_t offset) {
  for (Entry& entry : entries) {
    entry.is_neighbour = !Access{offset, 1}.overlaps(entry);
    if (!entry.is_neighbour && entry.offset < offset)
      mark_part(entry, {offset, word.end() - offset});
  }
  std::erase_if(entries, [](const Entry& entry) {
    return entry.is_neighbour && entry.kind == Entry::Kind::padding;
  });
  std::stable_partition(entries.begin(), entries.end(),
                        [](const Entry& entry) { return !entry.is_neighbour; });
}

std::string content_of(const Entry& entry, const run::BankLayout& layout) {
  switch (entry.bank) {
    case kParameterBank:
      return entry.offset < layout.parameter_base ? "the driver's fields" : "parameters";
    case kLiteralBank:
      return "literals and jump tables";
    case kVariableBank:
      return "__constant__ data";
    case kAddressBank:
      return "addresses";
    default:
      return "the compiler's data";
  }
}

// The longest of the occupant's names that `text` starts with, up to a path.
std::optional<std::string_view> name_in(std::string_view text, const Occupant& occupant) {
  std::optional<std::string_view> longest;
  for (const std::string& name : occupant.names()) {
    if (!text.starts_with(name) || name.size() <= longest.value_or("").size()) continue;
    if (text.size() == name.size() || text.find_first_of(".[+", name.size()) == name.size()) {
      longest = name;
    }
  }
  return longest;
}

}  // namespace

BankMap::BankMap(const types::TypedRun& typed, run::Id kernel, const run_file::Launch* launch,
                 const run_file::Bank* initial_constants)
    : BankMap(with_measurement(subject_of(typed, kernel, launch, initial_constants))) {}

BankMap::BankMap(std::unique_ptr<const Subject> subject) : subject_(std::move(subject)) {
  add_driver_fields(*subject_, occupants_);
  add_variables(*subject_, occupants_);
  add_regions(*subject_, occupants_);
  std::ranges::stable_sort(occupants_, {}, [](const auto& occupant) {
    return std::pair(occupant->outline().bank, occupant->outline().offset);
  });
  fill_gaps();
}

void BankMap::fill_gaps() {
  const uint32_t base = subject_->layout.parameter_base;
  Occupants filled;
  uint32_t bank = kParameterBank;
  uint32_t end = 0;
  const auto fill_to = [&](uint32_t offset) {
    if (const uint32_t limit = std::min(offset, base); bank == kParameterBank && end < limit) {
      filled.push_back(unnamed_driver_fields(*subject_, end, limit - end));
      end = limit;
    }
    if (end < offset) {
      filled.push_back(
          std::make_unique<Stretch>(Entry{Entry::Kind::padding, bank, end, offset - end}));
    }
    end = std::max(end, offset);
  };
  for (auto& occupant : occupants_) {
    const Entry& outline = occupant->outline();
    if (outline.bank != bank) {
      if (bank == kParameterBank) fill_to(base);
      bank = outline.bank;
      end = 0;
    }
    fill_to(outline.offset);
    end = std::max(end, outline.end());
    filled.push_back(std::move(occupant));
  }
  if (bank == kParameterBank) fill_to(base);
  occupants_ = std::move(filled);
}

std::optional<Operand> BankMap::with_symbol_placed(Operand operand) const {
  if (operand.symbol.empty()) return operand;
  for (const auto& occupant : occupants_) {
    if (const std::optional<uint32_t> place = occupant->place_of(operand.symbol)) {
      operand.bank = occupant->outline().bank;
      operand.offset = static_cast<uint16_t>(operand.offset + *place);
      return operand;
    }
  }
  return std::nullopt;
}

std::vector<Entry> BankMap::read(uint32_t bank, const Access& access) const {
  std::vector<Entry> entries;
  for (const auto& occupant : occupants_) {
    if (occupant->outline().bank != bank || !access.overlaps(occupant->outline())) continue;
    std::ranges::move(occupant->read(access), std::back_inserter(entries));
  }
  return entries;
}

Explanation BankMap::explain(const Operand& written) const {
  const std::optional<Operand> operand = with_symbol_placed(written);
  Explanation explanation{operand.value_or(written)};
  if (!operand) {
    explanation.problem = fmt::format(
        "this cubin does not define {}; if another file does, ask about the linked program",
        written.symbol);
    return explanation;
  }
  if (!operand->bank || !operand->index.empty()) {
    explain_indexed(occupants_, explanation);
  } else if (operand->width != 0) {
    const Access access{operand->offset, operand->width, operand->read_as};
    explanation.entries = read(*operand->bank, access);
    for (Entry& entry : explanation.entries) mark_part(entry, access);
  } else {
    const Access word{operand->offset - operand->offset % kWordSize, kWordSize};
    explanation.entries = read(*operand->bank, word);
    mark_word(explanation.entries, word, operand->offset);
    if (!explanation.entries.empty() && explanation.entries.front().is_neighbour) {
      explanation.entries.clear();
    }
  }
  if (explanation.entries.empty()) {
    explanation.problem = outside_every_bank(*operand);
  }
  return explanation;
}

std::optional<uint32_t> BankMap::literal_word(const Operand& operand) const {
  if (operand.bank != kLiteralBank || !operand.index.empty() || !operand.symbol.empty()) {
    return std::nullopt;
  }
  const std::vector<Entry> entries =
      read(kLiteralBank, {operand.offset, kWordSize, ReadAs::integer});
  if (entries.empty() || entries.front().bytes.size() != kWordSize) return std::nullopt;
  return CheckedReader(entries.front().bytes, "a literal").at<uint32_t>(0);
}

std::string BankMap::outside_every_bank(const Operand& operand) const {
  std::vector<std::string> valid;
  for (const Range& range : ranges()) {
    valid.push_back(fmt::format("{} to {:#x} ({})", types::format_operand(range.bank, range.offset),
                                range.offset + range.size - 1, range.content));
  }
  const bool lacks_constants =
      operand.bank == kVariableBank && subject_->kernel.constants == ConstantUse::unknown;
  return fmt::format("{} is outside every bank of this kernel{}. It has {}",
                     operand_in_words(operand),
                     lacks_constants ? " that is known: its constants could not be listed" : "",
                     fmt::join(valid, ", "));
}

std::vector<Entry> BankMap::rows() const {
  std::vector<Entry> rows;
  for (const auto& occupant : occupants_) {
    std::ranges::move(occupant->rows(), std::back_inserter(rows));
  }
  return rows;
}

std::vector<Range> BankMap::ranges() const {
  std::vector<Range> ranges;
  for (const auto& occupant : occupants_) {
    const Entry& outline = occupant->outline();
    std::string content = content_of(outline, subject_->layout);
    if (ranges.empty() || ranges.back().bank != outline.bank || ranges.back().content != content) {
      ranges.push_back({outline.bank, outline.offset, 0, std::move(content)});
    }
    ranges.back().size = std::max(ranges.back().size, outline.end() - ranges.back().offset);
  }
  return ranges;
}

bool BankMap::knows(std::string_view name) const {
  return std::ranges::any_of(
      occupants_, [name](const auto& occupant) { return name_in(name, *occupant).has_value(); });
}

std::vector<Entry> BankMap::find(std::string_view name) const {
  std::vector<Entry> entries;
  std::string objection;
  for (const auto& occupant : occupants_) {
    const std::optional<std::string_view> start = name_in(name, *occupant);
    if (!start) continue;
    try {
      std::ranges::move(occupant->find(*start, name.substr(start->size())),
                        std::back_inserter(entries));
    } catch (const Error& error) {
      if (objection.empty()) objection = error.what();
    }
  }
  if (entries.empty()) throw Error(objection.empty() ? unknown_name(name) : objection);
  return entries;
}

std::string BankMap::unknown_name(std::string_view name) const {
  if (name.find_first_of("0123456789") == 0) {
    return fmt::format("'{0}' is no name. An offset needs its bank, as in c[0x0][{0}]", name);
  }
  std::vector<std::string> names;
  bool has_unnamed_argument = false;
  for (const auto& occupant : occupants_) {
    if (occupant->names().empty()) continue;
    const Entry& outline = occupant->outline();
    names.push_back(occupant->names().front());
    has_unnamed_argument |= outline.argument && outline.name_source == run::Source::none;
    for (Entry& row : occupant->rows()) {
      if (row.name.find('.') != std::string::npos) names.push_back(std::move(row.name));
    }
  }
  const std::vector<std::string> nearest = nearest_names(name, std::move(names));
  std::string message = fmt::format("nothing in this kernel's banks is called '{}'", name);
  message += nearest.empty() ? "; with no operand or name, `cudatap bank` lists what is there"
                             : fmt::format("; the nearest are {}", fmt::join(nearest, ", "));
  if (has_unnamed_argument) {
    message += ". Names of parameters need -g or --signature; until then, write arg0 and so on";
  }
  return message;
}

std::vector<std::string> BankMap::remarks() const {
  std::vector<std::string> remarks = subject_->typed.remarks(subject_->kernel.id);
  const run_file::Launch* launch = subject_->launch;
  if (launch != nullptr && launch->result != 0) {
    remarks.push_back(fmt::format("the launch {}, so these are the values that it was asked with",
                                  launch->result
                                      ? "was rejected with " + types::format_result(launch->result)
                                      : "call never returned"));
  }
  if (const unsigned sm = subject_->module().sm.value_or(0); driver_fields(sm).empty()) {
    remarks.push_back(fmt::format("the driver's fields are not known for sm_{}", sm));
  }
  if (subject_->measured) {
    add_remarks_on_measurement(remarks);
  } else if (launch != nullptr && subject_->run().header.options.read_banks) {
    remarks.push_back("its banks were not measured: " + why_unmeasured(subject_->run(), *launch));
  }
  return remarks;
}

void BankMap::add_remarks_on_measurement(std::vector<std::string>& remarks) const {
  const BankMap unmeasured(
      subject_of(subject_->typed, subject_->kernel.id, subject_->launch, nullptr));
  std::vector<Entry> others;
  bool lacks_some = false;
  for (Entry& row : unmeasured.rows()) {
    const Bytes seen = subject_->measured->bytes_at(row.bank, row.offset, row.size);
    const bool is_stated =
        row.origin == Entry::Origin::recorded || row.origin == Entry::Origin::derived;
    lacks_some |= seen.empty();
    if (is_stated && !seen.empty() && !std::ranges::equal(seen, row.bytes)) {
      others.push_back(std::move(row));
    }
  }
  if (lacks_some) remarks.emplace_back("only a part of its measured banks arrived");
  if (others.empty()) return;
  remarks.push_back(
      fmt::format("the kernel read another value than was {} for {}{}",
                  name_of(others.front().origin), others.front().name,
                  others.size() > 1 ? fmt::format(", and for {} more", others.size() - 1) : ""));
}

}  // namespace cudatap::banks
