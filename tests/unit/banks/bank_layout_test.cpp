#include "cmd/bank_layout/bank_layout.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "common/base/error.h"
#include "common/base/file.h"
#include "common/cubin/fatbin.h"

namespace cudatap {
namespace {

using run::BankLayout;
using run::BankRegion;
using run::RegionKind;
using Lines = std::vector<std::string>;

ByteBuffer fixture(const std::string& name, unsigned sm) {
  const Mapping file(CUDATAP_KERNELS "/" + name);
  if (name.ends_with(".cubin")) return {file.bytes().begin(), file.bytes().end()};
  for (const FatbinEntry& entry : fatbin_entries(file.bytes())) {
    if (entry.kind == FatbinEntry::Kind::cubin && entry.sm == sm) return unpack(entry);
  }
  throw std::runtime_error(name + " has no cubin for sm_" + std::to_string(sm));
}

BankLayout layout_of(Bytes file, std::string_view kernel) {
  const Cubin cubin(file);
  const std::optional<uint32_t> index = cubin.find_kernel(kernel);
  if (!index) throw std::runtime_error("there is no kernel " + std::string(kernel));
  return read_bank_layout(cubin, *index);
}

// "BANK KIND SYMBOL" of each region that is listed, sorted. A literal's number is left out.
Lines listed(const BankLayout& layout) {
  Lines lines;
  for (const BankRegion& region : layout.regions) {
    if (region.kind == RegionKind::unlisted) continue;
    const bool is_named = !region.symbol.empty() && region.kind != RegionKind::string_address;
    lines.push_back(std::to_string(region.bank) + ' ' + std::string(name_of(region.kind)) +
                    (is_named ? ' ' + region.symbol : ""));
  }
  std::ranges::sort(lines);
  return lines;
}

const BankRegion& region_of(const BankLayout& layout, RegionKind kind) {
  const auto found = std::ranges::find(layout.regions, kind, &BankRegion::kind);
  if (found == layout.regions.end()) throw std::runtime_error("there is no such region");
  return *found;
}

// Replaces every `from` in the file, as a way to get what no compiler here makes.
void rename(ByteBuffer& file, std::string_view from, std::string_view to) {
  for (size_t at = 0; (at = as_text(file).find(from, at)) != std::string_view::npos; ++at) {
    std::ranges::copy(as_bytes(to), file.begin() + static_cast<ptrdiff_t>(at));
  }
}

TEST(BankLayout, ListsOnlyTheSlotsThatTheKernelNames) {
  for (const unsigned sm : {75, 90, 120}) {
    const ByteBuffer file = fixture("release.fatbin", sm);
    EXPECT_EQ(listed(layout_of(file, "_Z13no_parametersv")), Lines{"4 variable_address counter"});
    EXPECT_EQ(listed(layout_of(file, "_Z5greeti")),
              (Lines{"4 function_address vprintf", "4 string_address"}));
    const BankLayout unused = layout_of(file, "_Z12store_weightPf");
    ASSERT_EQ(unused.regions.size(), 1);
    EXPECT_EQ(unused.regions[0].kind, RegionKind::unlisted);
  }
}

TEST(BankLayout, ListsAllSlotsWhereTheCodeCannotBeRead) {
  EXPECT_EQ(listed(layout_of(fixture("old/sm_50.cubin", 50), "nothing")),
            Lines{"4 variable_address counter"});
}

TEST(BankLayout, ClipsLongStrings) {
  const ByteBuffer file = fixture("release.fatbin", 90);
  const BankLayout brief = layout_of(file, "_Z5greeti");
  EXPECT_EQ(as_text(region_of(brief, RegionKind::string_address).bytes), "hello %d\n");
  EXPECT_FALSE(region_of(brief, RegionKind::string_address).clipped);
  const BankLayout lengthy = layout_of(file, "_Z6ramblev");
  EXPECT_EQ(region_of(lengthy, RegionKind::string_address).bytes.size(), 120);
  EXPECT_TRUE(region_of(lengthy, RegionKind::string_address).clipped);
}

TEST(BankLayout, HasTheLiteralsOfCalleesBeforeAndAfterTheLink) {
  const auto literals = [](const std::string& name) {
    ByteBuffer bytes;
    for (const BankRegion& region : layout_of(fixture(name, 80), "_Z8literalsPd").regions) {
      EXPECT_EQ(region.offset, bytes.size());
      bytes.insert(bytes.end(), region.bytes.begin(), region.bytes.end());
    }
    return bytes;
  };
  EXPECT_EQ(literals("unlinked.fatbin").size(), 2 * sizeof(double));
  EXPECT_EQ(literals("unlinked.fatbin"), literals("linked.fatbin"));
}

TEST(BankLayout, HasTheHandlesAfterTheParameters) {
  const BankLayout layout = layout_of(fixture("old/sm_70.cubin", 70), "_Z5scaleiPd");
  const BankRegion& handle = region_of(layout, RegionKind::texture_handle);
  EXPECT_EQ(std::tuple(handle.bank, handle.offset, handle.size, handle.symbol),
            std::tuple(0, 0x170, 4, "image"));
}

TEST(BankLayout, HasTheCompilersTablesInBank3ForTheKernelsThatReadThem) {
  ByteBuffer file = fixture("release.fatbin", 90);
  rename(file, "_ZN2ns5tableE", "__cudart_tabl");
  const BankLayout reader = layout_of(file, "_Z9store_farPi");
  EXPECT_EQ(listed(reader), Lines{"3 table __cudart_tabl"});
  EXPECT_EQ(region_of(reader, RegionKind::table).bytes.size(), 36000);
  EXPECT_EQ(listed(layout_of(file, "_Z12store_weightPf")), Lines{});
}

TEST(BankLayout, HasBanksOfOtherNumbers) {
  ByteBuffer file = fixture("old/sm_50.cubin", 50);
  rename(file, ".nv.constant2", ".nv.constant1");
  rename(file, ".nv.constant4", ".nv.constant7");
  EXPECT_EQ(listed(layout_of(file, "_Z5scaleiPd")),
            (Lines{"0 texture_handle image", "1 literals", "7 variable_address counter"}));
}

TEST(BankLayout, HasTheClusterSize) {
  const ByteBuffer file = fixture("driver_fields.fatbin", 90);
  EXPECT_EQ(layout_of(file, "plain").cluster, std::nullopt);
  EXPECT_EQ(layout_of(file, "fixed_cluster").cluster, (std::array<uint32_t, 3>{2, 3, 1}));
  EXPECT_FALSE(layout_of(file, "fixed_cluster").blocks_are_clusters);
  EXPECT_TRUE(layout_of(file, "fixed_block").blocks_are_clusters);
}

TEST(BankLayout, RefusesParametersOutsideTheBank) {
  ByteBuffer file = fixture("old/sm_70.cubin", 70);
  // PARAM_CBANK's base and size.
  rename(file, {"\x60\x01\x10\x00", 4}, {"\x60\x02\x10\x00", 4});
  EXPECT_THROW(layout_of(file, "_Z5scaleiPd"), Error);
}

void expect_sound(const BankLayout& layout) {
  std::pair<uint32_t, uint64_t> end;
  for (const BankRegion& region : layout.regions) {
    EXPECT_GE(std::pair(region.bank, uint64_t{region.offset}), end);
    end = {region.bank, uint64_t{region.offset} + region.size};
    EXPECT_LE(end.second, kBankSize);
  }
}

TEST(BankLayout, DamageGivesAnErrorOrASoundLayout) {
  std::mt19937 random(3);
  int errors = 0;
  int layouts = 0;
  for (const char* name : {"old/sm_50.cubin", "release.fatbin", "unlinked.fatbin"}) {
    const ByteBuffer sound = fixture(name, 80);
    // The tables are at both ends, and the constants between them are many and harmless.
    const size_t span = std::min<size_t>(sound.size(), 12'000);
    for (int round = 0; round < 200; ++round) {
      ByteBuffer file = sound;
      for (int hit = 0; hit < 8; ++hit) {
        const size_t at = random() % span;
        file[hit % 2 == 0 ? at : file.size() - 1 - at] = static_cast<std::byte>(random());
      }
      try {
        const Cubin cubin(file);
        for (const uint32_t kernel : cubin.kernels()) expect_sound(read_bank_layout(cubin, kernel));
        ++layouts;
      } catch (const Error&) {
        ++errors;
      }
    }
  }
  EXPECT_GT(errors, 50);
  EXPECT_GT(layouts, 50);
}

}  // namespace
}  // namespace cudatap
