#include "cmd/collect/site_table.h"

namespace cudatap {

void write_json(JsonLine& line, const run::Frame& frame) {
  start_record(line, "frame").field("id", frame.id);
  line.field_if(!frame.function.empty(), "function", frame.function);
  line.field_if(!frame.file.empty(), "file", frame.file);
  line.field_if(frame.line != 0, "line", frame.line);
  line.field_if(!frame.binary.empty(), "binary", frame.binary);
  if (frame.offset) line.field("offset", Address{*frame.offset});
  line.field_if(frame.inlined, "inlined", true).field_if(frame.own, "own", true).close('}');
}

void write_json(JsonLine& line, const run::Stack& stack) {
  start_record(line, "stack").field("id", stack.id).list("frames", stack.frames).close('}');
}

void write_json(JsonLine& line, const run::Site& site) {
  start_record(line, "site").field("id", site.id).field("native", site.native);
  line.field("python", site.python).field("waiting", site.waiting);
  if (!site.ranges.empty()) line.list("ranges", site.ranges);
  line.close('}');
}

template <class Record>
run::Id SiteTable::add_to(Interned& known, Record& record) {
  line_.clear();
  write_json(line_, record);
  return known.id_of(hash_of(as_bytes(line_.text())), [&](run::Id id) {
    record.id = id;
    writer_.write(record);
  });
}

run::Id SiteTable::add(run::Frame frame) {
  return add_to(frames_, frame);
}

run::Id SiteTable::add(run::Stack stack) {
  return add_to(stacks_, stack);
}

run::Id SiteTable::add(run::Site site) {
  return add_to(sites_, site);
}

debug_info::Symboliser& SiteTable::symboliser_of(const std::string& path,
                                                 const FileVersion& version) {
  return symbolisers_.try_emplace({path, version.size, version.modified}, path, version)
      .first->second;
}

}  // namespace cudatap
