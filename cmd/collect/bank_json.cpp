#include "cmd/collect/bank_json.h"

namespace cudatap {
namespace {

void write_reads(JsonLine& line, std::string_view name, const std::optional<BankReads>& reads) {
  if (!reads) return;
  line.key(name).open('{').key("direct").open('[');
  for (const auto& [offset, size, width] : reads->direct) {
    line.open('[').value(offset).value(size).value(width).close(']');
  }
  line.close(']').field_if(reads->indirect != 0, "indirect", reads->indirect).close('}');
}

}  // namespace

void write_banks(JsonLine& line, const run::BankLayout& banks) {
  line.key("banks").open('{').field("parameter_base", banks.parameter_base);
  if (banks.cluster) line.list("cluster", *banks.cluster);
  line.field_if(banks.blocks_are_clusters, "blocks_are_clusters", true);
  if (!banks.regions.empty()) {
    line.key("regions").open('[');
    for (const run::BankRegion& region : banks.regions) {
      line.open('{').field("bank", region.bank).field("offset", region.offset);
      line.field("size", region.size).field("kind", name_of(region.kind));
      line.field_if(!region.symbol.empty(), "symbol", region.symbol);
      line.field_if(region.addend != 0, "addend", region.addend);
      line.field_if(!region.bytes.empty(), "bytes", Bytes(region.bytes));
      line.field_if(region.clipped, "clipped", true).close('}');
    }
    line.close(']');
  }
  write_reads(line, "parameter_reads", banks.parameter_reads);
  write_reads(line, "constant_reads", banks.constant_reads);
  line.close('}');
}

}  // namespace cudatap
