#include "cmd/collect/content_json.h"

#include "cmd/collect/record_json.h"

namespace cudatap {
namespace {

void write_buffer(JsonLine& line, const run::BufferContent& buffer) {
  line.open('{').field("allocation", buffer.allocation);
  line.field_if(buffer.offset != 0, "offset", buffer.offset).field("size", buffer.size);
  if (buffer.skipped != Skip::none) {
    line.field("skipped", name_of(buffer.skipped)).close('}');
    return;
  }
  line.field("hash", run::to_text(buffer.before));
  if (buffer.after) line.field("after", run::to_text(*buffer.after));
  if (buffer.changes) line.field("changes", bytes_of(*buffer.changes));
  line.field_if(buffer.unfinished, "unfinished", true).field_if(buffer.released, "released", true);
  line.field("raced", buffer.raced).close('}');
}

}  // namespace

void write_json(JsonLine& line, const run::LaunchContents& contents) {
  start_record(line, "contents").field("launch", contents.launch).key("buffers").open('[');
  for (const run::BufferContent& buffer : contents.buffers) write_buffer(line, buffer);
  line.close(']').close('}');
}

void write_json(JsonLine& line, const run::Write& write) {
  start_record(line, "write").field("allocation", write.allocation);
  line.field_if(write.offset != 0, "offset", write.offset).field("size", write.size);
  line.field("by", name_of(write.by)).field("source", write.source);
  line.field_if(write.source_offset != 0, "source_offset", write.source_offset);
  line.field_if(write.gaps, "gaps", true);
  if (write.hash) line.field("hash", run::to_text(*write.hash));
  line.field("raced", write.raced).close('}');
}

}  // namespace cudatap
