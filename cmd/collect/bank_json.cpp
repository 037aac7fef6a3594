#include "cmd/collect/bank_json.h"

namespace cudatap {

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
  line.close('}');
}

}  // namespace cudatap
