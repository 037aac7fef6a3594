// Records as lines of text, under a heading for each launch.

#include <fmt/core.h>

#include <cmath>
#include <map>
#include <utility>

#include "cmd/collect/site_names.h"
#include "cmd/probing/advice.h"
#include "cmd/render/probes/item_value.h"
#include "cmd/render/probes/notation.h"
#include "cmd/types/scalar.h"
#include "cmd/wording/counts.h"
#include "common/base/printable.h"

namespace cudatap::render {
namespace {

using probing::AddressMap;
using probing::Record;
using probing::RecordState;
using run::TypeKind;

// The few that are longer push their values to the right.
constexpr size_t kProbedInstructionWidth = 40;
// How far behind an allocation a stray address is still told by it.
constexpr uint64_t kLongestOverrun = 1 << 20;

void write_place_in_memory(const AddressMap& memory, const AddressMap::Span& span, uint64_t address,
                           TextBuffer& out) {
  ((out << "allocation ").decimal(span.allocation) << " + ").hexadecimal(address - span.base)
      << " (";
  if (const std::string* name = memory.name_of(span.allocation)) out << printable(*name) << ", ";
  if (span.freed) out << "freed, ";
  out.hexadecimal(address) << ')';
}

void write_stray_address(const AddressMap& memory, uint64_t address, TextBuffer& out) {
  out.hexadecimal(address) << " (in no known allocation";
  const AddressMap::Span* before = memory.at_or_before(address);
  if (before != nullptr && !before->freed && address - before->end < kLongestOverrun) {
    (out << ", ").hexadecimal(address - before->end) << " past the end of allocation ";
    out.decimal(before->allocation);
  }
  out << ')';
}

struct TextValueWriter {
  void scalar(const run::Type& type, Bytes bytes) {
    if (type.kind == TypeKind::pointer) return pointer(number_in<uint64_t>(bytes));
    if (type.kind == TypeKind::opaque) {
      out.bits(bytes);
    } else if (type.kind == TypeKind::enumeration) {
      out << printable(types::format_enumeration(type, bytes));
    } else {
      out << types::format_scalar(type.kind, bytes);
    }
  }
  void pointer(uint64_t address) {
    if (memory == nullptr) {
      out.hexadecimal(address);
    } else if (address == 0) {
      out << "null";
    } else if (const AddressMap::Span* span = memory->find(address)) {
      write_place_in_memory(*memory, *span, address, out);
    } else {
      write_stray_address(*memory, address, out);
    }
  }
  void absent() { out << "<not available here>"; }
  bool text(const run::Type& array, Bytes bytes) {
    if (array.element->kind != TypeKind::character) return false;
    out << types::format_text(bytes);
    return true;
  }
  void open(const run::Type& /*type*/) { out << '{'; }
  void close(const run::Type& /*type*/) { out << '}'; }
  void next() { out << ", "; }
  void member(const run::Member& member, size_t /*index*/) {
    if (member.is_base) out << '<' << printable(member.type->name) << "> = ";
    if (!member.name.empty()) out << printable(member.name) << " = ";
  }

  TextBuffer& out;
  const AddressMap* memory;
};

// Unless the value's own text has them, or they are as plain as it is.
void write_raw_bits(const run::Type& type, Bytes bytes, TextBuffer& out) {
  constexpr size_t kWidestRegisters = 16;
  const TypeKind kind = type.kind;
  const bool is_integer = kind == TypeKind::signed_integer || kind == TypeKind::unsigned_integer;
  const auto real = types::real_value(kind, bytes);
  const bool is_vector = kind == TypeKind::array && type.size <= kWidestRegisters &&
                         types::real_value(type.element->kind, bytes.first(type.element->size));
  if (is_integer && type.size <= sizeof(uint64_t)) {
    if (const auto bits = number_in<uint64_t>(bytes); bits > 9)
      (out << " (").hexadecimal(bits) << ')';
  } else if (is_integer || is_vector || (real && !std::isnan(*real))) {
    (out << " (").bits(bytes) << ')';
  }
}

// Of a constant that the instruction only moves. Else null.
const run::Type* declared_type(const Item& item, const Record& record) {
  if (!item.constant || item.type->kind != TypeKind::opaque) return nullptr;
  return record.site->kernel->constant_type(
      item.constant->bank, item.constant->offset(record.before()), item.type->size);
}

// A register that is all of the instruction's address would only repeat it.
bool is_only_an_address(const Item& item, const std::vector<Item>& items) {
  return item.role == Item::Role::source && std::ranges::any_of(items, [&](const Item& other) {
           return other.role == Item::Role::address && other.name == '[' + item.name + ']';
         });
}

void write_text_item(const Item& item, const Record& record, ItemValue& value, TextBuffer& out) {
  if (const char* why_not = value.read(item, record)) {
    out << " = <" << printable(why_not) << '>';
    return;
  }
  if (item.constant && item.constant->is_indexed) {
    if (const std::string& name = value.indexed_name(); !name.empty()) {
      out << " (" << printable(name) << ')';
    }
  }
  out << " = ";
  if (const AddressMap::Span* span = value.target()) {
    return write_place_in_memory(*record.memory, *span, number_in<uint64_t>(value.bytes()), out);
  }
  if (item.type->kind == TypeKind::pointer) {
    if (item.space == computation::Space::shared) out << "shared ";
    if (item.space == computation::Space::local) out << "local ";
  }
  TextValueWriter writer{out, value.memory()};
  if (const run::Type* declared = declared_type(item, record)) {
    writer.scalar(*declared, value.bytes());
    return write_raw_bits(*declared, value.bytes(), out);
  }
  value.walk(writer);
  if (value.is_whole()) write_raw_bits(*item.type, value.bytes(), out);
}

void write_text_items(const Record& record, const SiteForm& form, ItemValue& value,
                      TextBuffer& out) {
  const std::vector<Item>& items = record.site->planned.items;
  const bool executed = was_executed(record);
  for (const bool results : {false, true}) {
    std::string_view separator = results ? "  -> " : "  ";
    for (size_t i = 0; i < items.size(); ++i) {
      if ((items[i].role == Item::Role::result) != results) continue;
      if (form.labels[i].empty() || !applies(items[i], record, executed)) continue;
      write_text_item(items[i], record, value,
                      out << std::exchange(separator, ", ") << form.labels[i]);
    }
  }
  if (!executed) out << "  (not executed)";
}

void write_message(const Record& record, TextBuffer& out) {
  std::string message;
  record.site->planned.message(record.before(), record.after(), message);
  if (message.ends_with('\n')) message.pop_back();
  std::ranges::replace(message, '\t', ' ');
  out << "  " << printable_lines(message);
}

void write_thread(const Record& record, TextBuffer& out) {
  const auto write_triple = [&out](const run::Dimensions& triple) {
    ((out.decimal(triple[0]) << ',').decimal(triple[1]) << ',').decimal(triple[2]);
  };
  out << "block ";
  write_triple(record.block());
  out << " thread ";
  write_triple(record.thread());
}

// The one that was asked for, or else the innermost that is the user's own. Null if it has none.
const sass::SourceLine* line_shown(const probing::Site& site) {
  if (site.planned.line) return &*site.planned.line;
  for (const sass::SourceLine& source : site.source) {
    if (is_own_native_frame({.file = source.file, .line = source.line}, "")) return &source;
  }
  return site.source.empty() ? nullptr : &site.source.front();
}

std::string place_of_site(const probing::Site& site) {
  std::string place;
  if (const sass::SourceLine* shown = line_shown(site)) {
    const auto& [file, line] = *shown;
    place = fmt::format("  {}:{:<3}", file.substr(file.rfind('/') + 1), line);
  }
  place += "  ";
  if (!site.function.empty()) place += site.function.substr(0, site.function.find('(')) + ' ';
  place += fmt::format("{:#06x}", site.offset);
  const std::vector<Item>& items = site.planned.items;
  const bool is_about_source =
      !site.source.empty() &&
      std::ranges::any_of(items, [](const Item& item) { return item.role == Item::Role::printed; });
  if (!is_about_source && !site.planned.message) {
    place += fmt::format("  {:<{}}", site.instruction, items.empty() ? 1 : kProbedInstructionWidth);
  }
  return printable(place);
}

class TextNotation final : public Notation {
 public:
  explicit TextNotation(bool by_thread) : by_thread_(by_thread) {}

  void write(std::span<const Record> records, std::span<const SiteForm* const> forms,
             Record::ThreadKey previous, TextBuffer& out) const override {
    ItemValue value;
    for (size_t i = 0; i < records.size(); ++i) {
      const Record& record = records[i];
      const Record::ThreadKey key = record.thread_key();
      if (by_thread_ ? key != previous : record.launch != std::get<0>(previous)) {
        (out << "launch ").decimal(record.launch) << " of " << forms[i]->kernel;
        if (by_thread_) write_thread(record, out << ", ");
        out << '\n';
      }
      previous = key;
      if (!by_thread_) write_thread(record, out << "  ");
      out << forms[i]->place;
      if (record.site->planned.message) {
        write_message(record, out);
      } else {
        write_text_items(record, *forms[i], value, out);
      }
      if (record.state == RecordState::waiting) out << "  (no results so far)";
      if (record.state == RecordState::unfinished) out << "  (its results never came)";
      out << '\n';
    }
  }

  void begin(TextBuffer& /*out*/) override {}

  SiteForm introduce(const probing::Site& site, TextBuffer& /*out*/) override {
    const auto [kernel, is_new] = kernels_.try_emplace(site.kernel.get());
    if (is_new) kernel->second = printable(probing::brief_name(site.kernel->mangled_name()));
    SiteForm form{kernel->second, place_of_site(site)};
    for (const Item& item : site.planned.items) {
      const std::string constant = fixed_constant_name(item, site);
      const bool adds = !constant.empty() && constant != item.name;
      const std::string label = adds ? fmt::format("{} ({})", item.name, constant) : item.name;
      form.labels.push_back(is_only_an_address(item, site.planned.items) ? "" : printable(label));
    }
    return form;
  }

  void tell_of_drops(uint64_t so_far, TextBuffer& out) override {
    out << "(" << count_of(so_far, "record") << " dropped so far)\n";
  }

  // The summary is among cudatap's messages.
  void end(const probing::Summary& /*summary*/, TextBuffer& /*out*/) override {}

 private:
  bool by_thread_;
  std::map<const probing::ProbedKernel*, std::string> kernels_;
};

}  // namespace

std::unique_ptr<Notation> text_notation(bool by_thread) {
  return std::make_unique<TextNotation>(by_thread);
}

}  // namespace cudatap::render
