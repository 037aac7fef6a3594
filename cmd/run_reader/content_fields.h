// Reads the records of buffers' contents. Only record_parser.cpp includes it.
#pragma once

#include "cmd/run_file/contents.h"
#include "cmd/run_reader/json_fields.h"

namespace cudatap::run_file {

inline std::optional<run::ContentHash> read_hash(Fields& fields, const char* name) {
  std::string_view text;
  run::ContentHash hash;
  if (!fields.optional(name, text)) return std::nullopt;
  if (!run::from_text(text, hash)) {
    throw Error('"' + std::string(name) + "\" is not 16 or 32 hexadecimal digits");
  }
  return hash;
}

inline void read(Fields& fields, run::BufferContent& buffer) {
  fields.required("allocation", buffer.allocation);
  fields.optional("offset", buffer.offset);
  fields.optional("size", buffer.size);
  fields.optional("skipped", buffer.skipped);
  if (buffer.skipped != Skip::none) return;
  const std::optional<run::ContentHash> before = read_hash(fields, "hash");
  if (!before) throw Error("\"hash\" is missing");
  buffer.before = *before;
  buffer.after = read_hash(fields, "after");
  if (ByteBuffer changes; fields.optional("changes", changes)) {
    if (changes.size() != sizeof(content::Changes)) throw Error("\"changes\" has another length");
    std::memcpy(&buffer.changes.emplace(), changes.data(), changes.size());
  }
  fields.optional("unfinished", buffer.unfinished);
  fields.optional("released", buffer.released);
  fields.optional("raced", buffer.raced);
}

inline void read(Fields& fields, run::LaunchContents& contents) {
  fields.required("launch", contents.launch);
  fields.required("buffers", contents.buffers);
}

inline void read(Fields& fields, run::Write& write) {
  fields.required("allocation", write.allocation);
  fields.optional("offset", write.offset);
  fields.required("size", write.size);
  fields.required("by", write.by);
  fields.optional("source", write.source);
  fields.optional("source_offset", write.source_offset);
  fields.optional("gaps", write.gaps);
  write.hash = read_hash(fields, "hash");
  fields.optional("raced", write.raced);
}

inline void add_content_record(std::string_view type, Fields& fields, Run& run) {
  if (type == "contents") add_contents(run, read_as<run::LaunchContents>(fields));
  if (type == "write") add_write(run, read_as<run::Write>(fields));
}

}  // namespace cudatap::run_file
