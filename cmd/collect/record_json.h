// Each record of a run file as its JSON object, as docs/run-format.md gives it.
#pragma once

#include "cmd/collect/data_types.h"
#include "cmd/collect/json_line.h"
#include "cmd/records/measured_banks.h"
#include "cmd/records/records.h"
#include "cmd/records/sync.h"

namespace cudatap {

JsonLine& start_record(JsonLine& line, std::string_view type);
void end_with_result(JsonLine& line, const run::Result& result);
// All but the number and the result.
JsonLine& write_launch_fields(JsonLine& line, const run::Launch& launch);

void write_json(JsonLine& line, const run::Header& header);
void write_json(JsonLine& line, const run::Process& process);
void write_json(JsonLine& line, const run::Thread& thread);
void write_json(JsonLine& line, const run::Context& context);
void write_json(JsonLine& line, const run::Stream& stream);
void write_json(JsonLine& line, const run::Module& module, const DataTypes& types);
void write_json(JsonLine& line, const run::Kernel& kernel, const DataTypes& types);
void write_json(JsonLine& line, const run::Type& type, run::Id id, const DataTypes& types);
void write_json(JsonLine& line, const run::TensorMap& map);
void write_json(JsonLine& line, const run::Constants& constants);
void write_json(JsonLine& line, const run::Launch& launch);
void write_json(JsonLine& line, const run::Allocation& allocation);
void write_json(JsonLine& line, const run::Free& free);
void write_json(JsonLine& line, const run::MapChange& change);
void write_json(JsonLine& line, const run::Copy& copy);
void write_json(JsonLine& line, const run::Memset& memset);
void write_json(JsonLine& line, const run::Sync& sync);
void write_json(JsonLine& line, const run::Timing& timing);
void write_json(JsonLine& line, const run::MeasuredBanks& measured);
void write_json(JsonLine& line, const run::Unmeasured& unmeasured);
void write_json(JsonLine& line, const run::End& end);

// One that was written to a log in the recording's folder, as the run has it.
struct LoggedRecord {
  std::string_view json;
};

inline void write_json(JsonLine& line, const LoggedRecord& record) {
  line.verbatim(record.json);
}

}  // namespace cudatap
