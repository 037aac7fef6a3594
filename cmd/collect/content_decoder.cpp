#include "cmd/collect/content_decoder.h"

#include "cmd/collect/content_json.h"
#include "cmd/collect/segment_checks.h"

namespace cudatap {
namespace {

using content::Digest;

void set_hashes(const Digest& before, const Digest& after, bool has_changes,
                run::BufferContent& buffer) {
  buffer.before = {before.raw, before.relative};
  buffer.unfinished = after.state != Digest::arrived;
  if (buffer.unfinished || after.raw == before.raw) return;
  buffer.after = {after.raw, after.relative};
  if (has_changes) buffer.changes = after.changes;
}

}  // namespace

bool ContentDecoder::decode(SegmentRecord& record, bool last_chance) {
  CheckedReader& content = record.content;
  if (record.type == segment::HashedLaunch::kType) return decode_launch(content, last_chance);
  if (record.type == segment::HashedWrite::kType) return decode_write(content, last_chance);
  if (record.type == segment::Buffer::kType) {
    const auto raw = content.next<segment::Buffer>();
    const auto live = process_.allocations.find(checked(raw.kind), raw.address);
    buffers_.push_back(live ? std::optional(Buffer{live->id, live->size}) : std::nullopt);
  } else if (record.type == segment::SavedDigests::kType) {
    const segment::DigestSlot slot = content.next<segment::SavedDigests>().slot;
    digests_.add_saved(slot, content.take(slot.digests() * sizeof(Digest)));
  } else {
    damaged_segment("a record has an unknown type");
  }
  return true;
}

const std::optional<ContentDecoder::Buffer>& ContentDecoder::buffer_of(
    const segment::BufferPart& part) const {
  const std::optional<Buffer>& buffer = defined(buffers_, part.buffer);
  if (buffer && (part.size > buffer->size || part.offset > buffer->size - part.size)) {
    damaged_segment("a hash is of more than its buffer");
  }
  return buffer;
}

bool ContentDecoder::decode_launch(CheckedReader& content, bool last_chance) {
  const auto raw = content.next<segment::HashedLaunch>();
  if (raw.slot.ranges > raw.parts || raw.parts > content.remaining()) {
    damaged_segment("a launch has more hashes than buffers");
  }
  const std::vector<Digest>* digests = digests_.take(raw.slot, last_chance);
  if (digests == nullptr) return false;
  run::LaunchContents contents{raw.number};
  for (uint32_t i = 0; i < raw.parts; ++i) {
    const auto part = content.next<segment::BufferPart>();
    const std::optional<Buffer>& whole = buffer_of(part);
    if (!whole) continue;
    run::BufferContent buffer{.allocation = whole->allocation,
                              .offset = part.offset,
                              .skipped = checked(part.skip),
                              .released = part.is_released != 0};
    if (part.size != whole->size) buffer.size = part.size;
    if (part.skip == Skip::none) {
      const Digest& before = defined(*digests, i);
      const Digest& after = defined(*digests, raw.slot.ranges + i);
      // The driver has refused the launch, or the GPU never got this far.
      if (before.state != Digest::arrived || after.state == Digest::skipped) continue;
      set_hashes(before, after, part.has_changes != 0, buffer);
      buffer.raced = races_.add({whole->allocation, part.offset, part.size, before.start, after.end,
                                 buffer.after.has_value(), raw.number});
    }
    contents.buffers.push_back(buffer);
  }
  if (!contents.buffers.empty()) process_.run.writer.write(contents);
  return true;
}

bool ContentDecoder::decode_write(CheckedReader& content, bool last_chance) {
  const auto raw = content.next<segment::HashedWrite>();
  if (raw.slot.ranges != 1) damaged_segment("a write has several hashes");
  const std::vector<Digest>* digests = digests_.take(raw.slot, last_chance);
  if (digests == nullptr) return false;
  const Digest& before = digests->front();
  const Digest& after = digests->back();
  const std::optional<Buffer>& target = buffer_of(raw.target);
  if (!target || after.state != Digest::arrived) return true;
  run::Write write{.allocation = target->allocation,
                   .offset = raw.target.offset,
                   .size = raw.target.size,
                   .by = checked(raw.kind),
                   .gaps = raw.has_gaps != 0};
  if (raw.source != segment::kNone && defined(buffers_, raw.source)) {
    write.source = buffers_[raw.source]->allocation;
    write.source_offset = raw.source_offset;
  }
  if (raw.is_hashed != 0) write.hash = {after.raw, after.relative};
  const uint64_t start = before.state == Digest::arrived ? before.start : after.start;
  write.raced = races_.add({write.allocation, write.offset, write.size, start, after.end, true});
  process_.run.writer.write(write);
  return true;
}

}  // namespace cudatap
