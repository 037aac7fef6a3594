#include "cmd/bank_layout/bank_section.h"

#include <algorithm>
#include <charconv>

#include "common/base/checked_reader.h"
#include "common/cubin/sass.h"
#include "common/cubin/symbol_names.h"

namespace cudatap {
namespace {

using run::BankRegion;
using run::RegionKind;

constexpr uint32_t kWordSize = 4;
constexpr size_t kLongestString = 120;

// The text of a literal that is one string.
std::optional<std::string_view> string_in(const Cubin& cubin, const Symbol& symbol) {
  if (!is_literal(symbol.name) || !symbol.is_variable()) return std::nullopt;
  const std::string_view text = as_text(cubin.initial_bytes(symbol));
  // The empty string is all zeros, so the file need not store it.
  if (text.empty()) return symbol.size == 1 ? std::optional(text) : std::nullopt;
  if (text.back() != '\0') return std::nullopt;
  return text.substr(0, text.size() - 1);
}

}  // namespace

std::optional<uint32_t> bank_number(const Section& section) {
  constexpr std::string_view kPrefix = ".nv.constant";
  if (!section.name.starts_with(kPrefix)) return std::nullopt;
  const char* end = section.name.data() + section.name.size();
  uint8_t bank = 0;
  const auto [rest, error] = std::from_chars(section.name.data() + kPrefix.size(), end, bank);
  if (error != std::errc() || (rest != end && *rest != '.')) return std::nullopt;
  return bank;
}

BankSection::BankSection(const Cubin& cubin, uint32_t section, uint32_t bank)
    : cubin_(cubin), section_(section), bank_(bank), bytes_(cubin.elf().section(section).bytes) {
  if (bytes_.size() > kBankSize) {
    throw Error("the cubin is damaged: its bank " + std::to_string(bank) + " exceeds 64 KiB");
  }
  // Only in bank 3 do symbols outlast the link.
  if (bank != kVariableBank && cubin.elf().is_linked()) return;
  for (const Symbol& symbol : cubin.elf().symbols()) {
    if (symbol.section == section && symbol.is_variable() && symbol.size != 0) {
      symbols_.emplace(symbol.value, &symbol);
    }
  }
}

bool BankSection::is_free(uint64_t offset, uint64_t size) const {
  if (offset > bytes_.size() || size > bytes_.size() - offset) return false;
  const auto after = claims_.lower_bound(offset + size);
  return after == claims_.begin() ||
         std::prev(after)->first + std::prev(after)->second.size <= offset;
}

void BankSection::claim(uint64_t offset, uint64_t size, std::optional<BankRegion> region) {
  if (size == 0 || !is_free(offset, size)) return;
  if (region) {
    region->bank = bank_;
    region->offset = static_cast<uint32_t>(offset);
    region->size = static_cast<uint32_t>(size);
  }
  claims_.emplace(offset, Claim{size, std::move(region)});
}

void BankSection::claim_bytes(uint64_t offset, uint64_t size, RegionKind kind) {
  if (!is_free(offset, size)) return;
  const Bytes bytes = bytes_.subspan(offset, size);
  BankRegion region{.kind = kind, .bytes = {bytes.begin(), bytes.end()}};
  if (const auto after = symbols_.upper_bound(offset); after != symbols_.begin()) {
    const Symbol& symbol = *std::prev(after)->second;
    if (offset - symbol.value < symbol.size) {
      region.symbol = symbol.name;
      region.addend = static_cast<int64_t>(offset - symbol.value);
    }
  }
  claim(offset, size, std::move(region));
}

void BankSection::claim_variables() {
  for (const auto& [offset, symbol] : symbols_) {
    if (is_compiler_made(symbol->name)) {
      claim_bytes(offset, symbol->size, RegionKind::table);
    } else {
      claim(offset, symbol->size, std::nullopt);
    }
  }
}

BankRegion BankSection::slot(const Relocation& relocation) const {
  const Symbol& target = cubin_.elf().symbol(relocation.symbol);
  BankRegion region{.size = kWordSize, .symbol = std::string(target.name)};
  if (target.is_texture() || target.is_surface()) {
    region.kind = target.is_texture() ? RegionKind::texture_handle : RegionKind::surface_handle;
    return region;
  }
  region.size = kAddressSize;
  region.kind = target.is_function() ? RegionKind::function_address : RegionKind::variable_address;
  // A REL section keeps the addend in the slot.
  const auto stored = CheckedReader(bytes_, "a bank of the cubin").at<int64_t>(relocation.offset);
  region.addend = relocation.addend != 0 ? relocation.addend : stored;
  if (const auto text = string_in(cubin_, target)) {
    const Bytes kept = as_bytes(text->substr(0, kLongestString));
    region.kind = RegionKind::string_address;
    region.bytes.assign(kept.begin(), kept.end());
    region.clipped = kept.size() < text->size();
  }
  return region;
}

void BankSection::claim_relocations() {
  for (const Relocation& relocation : cubin_.elf().relocations(section_)) {
    if (!is_free(relocation.offset, kWordSize)) continue;
    BankRegion region = slot(relocation);
    const uint32_t size = region.size;
    claim(relocation.offset, size, std::move(region));
  }
}

void BankSection::claim_jump_table(Bytes targets) {
  for (size_t offset = 0; offset + targets.size() <= bytes_.size(); offset += kWordSize) {
    if (as_text(bytes_.subspan(offset, targets.size())) == as_text(targets) &&
        is_free(offset, targets.size())) {
      claim_bytes(offset, targets.size(), RegionKind::jump_table);
      return;
    }
  }
}

void BankSection::claim_literals() {
  uint64_t offset = 0;
  while (offset < bytes_.size()) {
    const auto next = claims_.lower_bound(offset);
    if (next != claims_.end() && next->first == offset) {
      offset += next->second.size;
      continue;
    }
    uint64_t end = next == claims_.end() ? bytes_.size() : next->first;
    if (const auto symbol = symbols_.upper_bound(offset); symbol != symbols_.end()) {
      end = std::min(end, symbol->first);
    }
    claim_bytes(offset, end - offset, RegionKind::literals);
    offset = end;
  }
}

std::vector<BankRegion> BankSection::regions() const {
  std::vector<BankRegion> regions;
  for (const auto& [offset, claim] : claims_) {
    if (claim.region) regions.push_back(*claim.region);
  }
  return regions;
}

}  // namespace cudatap
