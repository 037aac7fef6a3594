// Reads a kernel's `banks`, and a launch's measured ones. Only record_parser.cpp includes it.
#pragma once

#include "cmd/run_file/measurements.h"
#include "cmd/run_reader/json_fields.h"

namespace cudatap::run_file {

inline void read(Fields& fields, run::BankRegion& out) {
  fields.required("bank", out.bank);
  fields.required("offset", out.offset);
  fields.required("size", out.size);
  fields.required("kind", out.kind);
  fields.optional("symbol", out.symbol);
  fields.optional("addend", out.addend);
  fields.optional("bytes", out.bytes);
  fields.optional("clipped", out.clipped);
}

inline void read(Fields& fields, BankReads& out) {
  fields.required("direct", out.direct);
  fields.optional("indirect", out.indirect);
}

inline void read(Fields& fields, run::BankLayout& out) {
  fields.required("parameter_base", out.parameter_base);
  fields.optional("cluster", out.cluster);
  fields.optional("blocks_are_clusters", out.blocks_are_clusters);
  fields.optional("regions", out.regions);
  fields.optional("parameter_reads", out.parameter_reads);
  fields.optional("constant_reads", out.constant_reads);
}

inline void read(Fields& fields, run::MeasuredPart& out) {
  fields.required("bank", out.bank);
  fields.required("offset", out.offset);
  fields.required("constants", out.constants);
}

inline void read(Fields& fields, run::MeasuredBanks& out) {
  fields.required("launch", out.launch);
  fields.required("parts", out.parts);
}

inline void read(Fields& fields, run::Unmeasured& out) {
  fields.required("name", out.name);
  fields.required("why", out.why);
}

}  // namespace cudatap::run_file
