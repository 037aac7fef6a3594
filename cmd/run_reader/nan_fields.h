// Reads the records of NaNs. Only record_parser.cpp includes it.
#pragma once

#include "cmd/run_file/assembler.h"
#include "cmd/run_file/nans.h"
#include "cmd/run_file/tables.h"
#include "cmd/run_reader/json_fields.h"

namespace cudatap::run_file {

inline void read(Fields& fields, run::NanSourceLine& out) {
  fields.required("file", out.file);
  fields.required("line", out.line);
}

inline void read(Fields& fields, run::NanOperand& out) {
  fields.required("name", out.name);
  fields.required("value", out.value);
}

inline void read(Fields& fields, run::NanSighting& out) {
  fields.required("role", out.role);
  fields.optional("function", out.function);
  fields.required("offset", out.offset);
  fields.required("instruction", out.instruction);
  fields.optional("source", out.source);
  fields.required("block", out.block);
  fields.required("thread", out.thread);
  fields.required("format", out.format);
  fields.optional("bits", out.bits);
  fields.optional("doubtful", out.is_doubtful);
  fields.optional("far_fetched", out.is_far_fetched);
  fields.optional("address", out.address);
  fields.optional("bank", out.bank);
  fields.optional("name", out.name);
  fields.optional("cause", out.cause);
  fields.optional("operands", out.operands);
}

inline void read(Fields& fields, run::Nan& out) {
  fields.required("launch", out.launch);
  fields.required("exit", out.exit);
  fields.required("origins", out.origins);
  fields.optional("unseen", out.unseen);
  fields.optional("repeats", out.repeats);
  if (!run::is_exit(out.exit.role)) throw Error("its \"exit\" is no store");
  for (const run::NanSighting& origin : out.origins) {
    if (run::is_exit(origin.role)) throw Error("one of its \"origins\" is a store");
  }
}

inline void read(Fields& fields, run::NanGap& out) {
  fields.optional("kernel", out.kernel);
  fields.required("why", out.why);
  fields.optional("instructions", out.instructions);
}

inline void read(Fields& fields, run::NanCoverage& out) {
  fields.required("final", out.is_final);
  fields.required("kernels", out.kernels);
  fields.required("sites", out.sites);
  fields.required("records", out.records);
  fields.required("gaps", out.gaps);
}

inline void add_nan_record(std::string_view type, Fields& fields, Assembler& assembler) {
  if (type != "nan" && type != "nan_coverage") return;
  Nans& nans = made_if_absent(assembler.run().nans);
  if (type == "nan") {
    nans.all.push_back(read_as<run::Nan>(fields));
  } else {
    nans.coverage = read_as<run::NanCoverage>(fields);
  }
}

}  // namespace cudatap::run_file
