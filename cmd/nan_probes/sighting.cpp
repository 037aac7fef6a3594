#include "cmd/nan_probes/sighting.h"

#include <cmath>

#include "cmd/sass/statement.h"
#include "cmd/types/scalar.h"

namespace cudatap::nan_probes {
namespace {

using probe_plan::Item;

// A source of the instruction, as numbers.
struct SourceValue {
  const Item* item;
  run::TypeKind kind;
  uint32_t size;
  ByteBuffer bytes;
  std::string name;

  size_t count() const { return bytes.size() / size; }
  Bytes at(size_t index) const { return Bytes(bytes).subspan(index * size, size); }
  double real(size_t index) const { return types::real_value(kind, at(index)).value_or(1); }
  bool has_nan() const {
    for (size_t i = 0; i < count(); ++i) {
      if (std::isnan(real(i))) return true;
    }
    return false;
  }
};

void narrow_to_what_is_read(const decoding::Spelling& spelling, SourceValue& value) {
  if (takes_high_word(spelling)) {
    value.bytes.insert(value.bytes.begin(), sizeof(uint32_t), std::byte{0});
    value = {value.item, run::TypeKind::float64, sizeof(double), value.bytes,
             value.name + " as the high word of a double"};
    return;
  }
  const std::optional<sass::Register> named = sass::register_named(value.name);
  if (value.size != 2 || value.count() != 2 || !named || spelling.stem.ends_with("MMA")) return;
  const auto file =
      named->first ? computation::RegisterFile::uniform : computation::RegisterFile::general;
  const decoding::Operand operand{.shape = {value.kind, 2},
                                  .registers = {file, static_cast<uint8_t>(named->second)}};
  const std::vector<Number> read = numbers_in(operand, spelling);
  if (read.size() != 1) return;
  const Bytes half = value.at(read[0].is_high ? 1 : 0);
  value.bytes = ByteBuffer(half.begin(), half.end());
  value.name += read[0].is_high ? ".H1" : ".H0";
}

std::vector<SourceValue> sources_in(const Sighting& sighting) {
  const decoding::Spelling spelling(sighting.site->instruction);
  std::vector<SourceValue> sources;
  for (const Item& item : sighting.site->planned.items) {
    if (item.role != Item::Role::source || !item.read) continue;
    const run::Type& element = item.type->element ? *item.type->element : *item.type;
    SourceValue value{&item, element.kind, element.size, ByteBuffer(item.type->size), item.name};
    if (item.read(sighting.before, value.bytes.data()) != nullptr) continue;
    narrow_to_what_is_read(spelling, value);
    sources.push_back(std::move(value));
  }
  return sources;
}

std::string text_of(const SourceValue& value) {
  if (value.count() == 1) return types::format_scalar(value.kind, value.at(0));
  std::string text = "{";
  for (size_t i = 0; i < value.count(); ++i) {
    text += (i > 0 ? ", " : "") + types::format_scalar(value.kind, value.at(i));
  }
  return text + "}";
}

// Empty where the operands do not tell.
std::string cause_of(const Sighting& sighting, const std::vector<SourceValue>& sources) {
  const decoding::Spelling spelling(sighting.site->instruction);
  const auto has = [&](std::string_view part) {
    return spelling.stem.find(part) != std::string_view::npos;
  };
  if (sighting.watch->is_division) {
    const bool is_zero = sources.front().real(0) == 0;
    if (spelling.stem == "MUFU") return is_zero ? "a division by 0" : "a division by inf";
    return is_zero ? "0 / 0" : "inf / inf";
  }
  if (spelling.stem == "MUFU") {
    if (spelling.has("LG2")) return "the logarithm of a negative number";
    if (spelling.has("SIN") || spelling.has("COS")) return "the sine or cosine of inf";
    return "the square root of a negative number";
  }
  if (has("ADD")) return "inf - inf";
  if (has("MUL")) return "0 * inf";
  if (!has("FMA")) return "";
  size_t zeros = 0;
  size_t infinities = 0;
  for (const decoding::SpelledOperand& operand : spelling.operands) {
    const bool is_register = operand.kind == decoding::SpelledOperand::Kind::value_register;
    zeros += (is_register && !operand.named.number) || operand.text == "0" ? 1 : 0;
    infinities += operand.text.ends_with("INF") ? 1 : 0;
  }
  for (const SourceValue& source : sources) {
    // Of a pair, only the half that became NaN counts.
    const double real = source.real(source.count() == 2 && sighting.part->number.is_high ? 1 : 0);
    const bool is_flushed = spelling.has("FTZ") && std::abs(real) < 0x1p-126;
    zeros += real == 0 || is_flushed ? 1 : 0;
    infinities += std::isinf(real) ? 1 : 0;
  }
  return zeros == 0 ? "inf - inf" : infinities == 1 ? "0 * inf" : "0 * inf or inf - inf";
}

uint64_t bits_in(const Watch::Part& part, const std::vector<uint32_t>& words) {
  const uint32_t word = words[part.word];
  if (part.number.is_narrow()) return part.number.is_high ? word >> 16 : word & 0xffff;
  if (part.number.format == run::TypeKind::float32) return word;
  // Where only the high word is at hand, the low one is shown as 0.
  const bool has_low = part.word > 0 && part.number.holder.number % 2 == 1;
  return uint64_t{word} << 32 | (has_low ? words[part.word - 1] : 0);
}

void name_constant(const Sighting& sighting, const std::vector<SourceValue>& sources,
                   run::NanSighting& described) {
  const bool is_arithmetic = sighting.watch->role == run::NanRole::made;
  for (const SourceValue& source : sources) {
    const std::optional<Item::Constant>& constant = source.item->constant;
    if (!constant) continue;
    const Number& number = sighting.part->number;
    const uint32_t own_size = number.is_narrow() ? 2 : number.form() == kDoubleTop ? 8 : 4;
    const uint32_t offset =
        constant->offset(sighting.before) + (is_arithmetic ? 0 : sighting.part->offset);
    const uint32_t size = is_arithmetic ? constant->size : std::min(own_size, constant->size);
    described.bank = {constant->bank, offset};
    described.name = sighting.site->kernel->constant_name(constant->bank, offset, size);
  }
}

}  // namespace

std::optional<Sighting> Sighting::in(const probing::Record& record, const Watch& watch) {
  if (record.state != probing::RecordState::complete) return std::nullopt;
  Sighting sighting{.site = record.site,
                    .watch = &watch,
                    .role = watch.role,
                    .thread_key = record.thread_key(),
                    .block = record.block(),
                    .thread = record.thread(),
                    .before = {record.before().begin(), record.before().end()},
                    .after = {record.after().begin(), record.after().end()}};
  for (const Watch::Part& part : watch.parts) {
    if (!watch.is_division) {
      const uint32_t word =
          (part.number.holder.after ? sighting.after : sighting.before)[part.word];
      if (!part.number.is_nan(word)) continue;
      sighting.is_doubtful =
          part.is_doubtful && (part.number.is_strict || !part.number.is_usual_nan(word));
    }
    sighting.part = &part;
    sighting.is_far_fetched = part.is_far_fetched;
    break;
  }
  // The program has overwritten the record.
  if (sighting.part == nullptr) return std::nullopt;

  for (const Item& item : record.site->planned.items) {
    if (item.constant && watch.role == run::NanRole::made && !watch.is_division) {
      for (const SourceValue& source : sources_in(sighting)) {
        if (source.item->constant && source.has_nan()) sighting.role = run::NanRole::constant;
      }
    }
    if (item.role != Item::Role::address || item.space == computation::Space::shared) continue;
    uint64_t address = 0;
    const bool is_known =
        item.read && item.read(sighting.before, reinterpret_cast<std::byte*>(&address)) == nullptr;
    const auto* span =
        is_known && record.memory != nullptr ? record.memory->find(address) : nullptr;
    sighting.is_unplaced = span == nullptr && item.space == computation::Space::generic;
    if (is_known) sighting.address = address + sighting.part->offset;
    if (span != nullptr) sighting.allocation = span->allocation;
  }
  return sighting;
}

run::NanSighting Sighting::described() const {
  run::NanSighting out{.role = role,
                       .function = site->function,
                       .offset = site->offset,
                       .instruction = site->instruction,
                       .block = block,
                       .thread = thread,
                       .format = part->number.format,
                       .is_doubtful = is_doubtful,
                       .is_far_fetched = is_far_fetched,
                       .address = address};
  for (const sass::SourceLine& line : site->source) out.source.push_back({line.file, line.line});
  if (!watch->is_division) out.bits = bits_in(*part, part->number.holder.after ? after : before);
  const std::vector<SourceValue> sources = sources_in(*this);
  if (role == run::NanRole::constant) name_constant(*this, sources, out);
  if (role != run::NanRole::made) return out;
  out.cause = cause_of(*this, sources);
  for (const SourceValue& source : sources) {
    out.operands.push_back({source.name, text_of(source)});
  }
  return out;
}

}  // namespace cudatap::nan_probes
