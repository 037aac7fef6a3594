#include "cmd/patching/ring_writer.h"

#include "cmd/patching/ring_claim.h"
#include "cmd/patching/sampling.h"

namespace cudatap::patching {
namespace {

using lowering::kMatches;
using machine::Register;
using machine::SpecialRegister;
using probe_log::ExtraParameter;

// Counted from a block's first register.
constexpr unsigned kChunk = 4;
constexpr unsigned kTag = kChunk + probe_log::kWordsInChunk;
constexpr unsigned kRecordAddress = 8;

void store_chunk(machine::Assembler& code, Register block, uint32_t index) {
  const size_t offset = sizeof(probe_log::RingStart) + index * sizeof(probe_log::Chunk);
  code.when(kMatches).store(
      {computation::Space::global, block + kRecordAddress, static_cast<int32_t>(offset)},
      sizeof(probe_log::Chunk), block + kChunk, machine::Coherence::system);
}

}  // namespace

machine::Label RingWriter::label_for(std::map<uint8_t, machine::Label>& labels, Register block) {
  const auto [entry, is_new] = labels.try_emplace(block.number);
  if (is_new) entry->second = code_.new_label();
  return entry->second;
}

Register RingWriter::claim(Register block, uint32_t chunks, uint32_t records) {
  code_.move(block + kArgument, records << 8 | chunks);
  code_.call(label_for(claims_, block), block + kLink);
  return block + kArgument;
}

void RingWriter::select_lanes(Register place) {
  code_.compare(kMatches, machine::Comparison::greater_or_equal, machine::Sign::with, place, 0U);
}

void RingWriter::branch_if_none_matches(machine::Label target) {
  code_.vote(machine::kZero, kAnyMatches, kMatches);
  code_.when(!kAnyMatches).branch(target);
}

void RingWriter::load_field(Register to, uint32_t size, size_t field) {
  code_.load_constant(to, size, kParameterBank, extra_parameter_ + static_cast<uint32_t>(field));
}

// The mask is in the first free register.
void RingWriter::locate(Register block, Register position, Register ring) {
  const Register index = block + kFreeFrom;
  code_.logic(machine::Logic::both, index, position, index);
  code_.multiply_add_wide(block + kRecordAddress, index, uint32_t{sizeof(probe_log::Chunk)}, ring);
}

void RingWriter::open(Register block, Register place, uint32_t site) {
  if (place != block + kArgument) code_.move(block + kArgument, place);
  code_.move(block + kTag, probe_log::tag_of(site, 0));
  code_.call(label_for(openings_, block), block + kLink);
  block_ = block;
  site_ = site;
  chunk_ = 1;
  words_ = 1;
}

std::array<Register, 3> RingWriter::read_thread(Register block) {
  const Register thread = block + kChunk + 1;
  const Register block_x = thread + 1;
  const Register y = block + kChunk;
  const Register block_yz = block + kFreeFrom;
  const Register z = block_yz + 1;
  code_.read_special(thread, SpecialRegister::thread_x);
  code_.read_special(y, SpecialRegister::thread_y);
  code_.read_special(z, SpecialRegister::thread_z);
  code_.read_special(block_x, SpecialRegister::block_x);
  code_.read_special(block_yz, SpecialRegister::block_y);
  code_.multiply_add(thread, y, 1U << 16, thread);
  code_.read_special(y, SpecialRegister::block_z);
  code_.multiply_add(thread, z, 1U << 26, thread);
  code_.multiply_add(block_yz, y, 1U << 16, block_yz);
  return {thread, block_x, block_yz};
}

// Stores the first three words of probe_log::RecordStart, and starts the next chunk with the last.
void RingWriter::write_opening(Register block) {
  const Register launch = block + kArgument;
  load_field(block + kFreeFrom, 4, offsetof(ExtraParameter, mask));
  load_field(block + kRecordAddress, 8, offsetof(ExtraParameter, ring));
  locate(block, block + kArgument, block + kRecordAddress);
  load_field(launch, 4, offsetof(ExtraParameter, launch));
  const Register last = read_thread(block).back();
  code_.move(block + kChunk, launch);
  store_chunk(code_, block, 0);
  code_.move(block + kChunk, last);
  code_.return_through(block + kLink);
}

void RingWriter::find_ring(Register block) {
  load_field(block + kLink, 8, offsetof(ExtraParameter, ring));
}

void RingWriter::go_to(Register block, Register place, uint32_t skip, uint32_t site,
                       uint32_t chunk) {
  const Register position = block + kFreeFrom + 1;
  load_field(block + kFreeFrom, 4, offsetof(ExtraParameter, mask));
  code_.add(position, place, skip);
  locate(block, position, block + kLink);
  block_ = block;
  site_ = site;
  chunk_ = chunk;
  words_ = 0;
}

void RingWriter::append_launch() {
  load_field(next_word(), 4, offsetof(ExtraParameter, launch));
  append(next_word());
}

Register RingWriter::next_word() const {
  return block_ + kChunk + words_;
}

void RingWriter::append(Register word) {
  if (word != next_word()) code_.move(next_word(), word);
  if (++words_ == probe_log::kWordsInChunk) end_part();
}

void RingWriter::end_part() {
  if (words_ == 0) return;
  code_.move(block_ + kTag, probe_log::tag_of(site_, chunk_));
  store_chunk(code_, block_, chunk_++);
  words_ = 0;
}

void RingWriter::keep_first_ever(Register block) {
  const Register address = block + kRecordAddress;
  const Register x = block + kChunk;
  // The lowest lane is the one that people think of as the first.
  code_.vote(x, machine::kTrue, kMatches);
  code_.read_special(x + 1, SpecialRegister::lower_lanes);
  code_.logic(machine::Logic::both, x, x, x + 1);
  code_.compare(kMatches, machine::Comparison::equal, machine::Sign::without, x, 0U, kMatches);
  code_.load_constant(address, 8, kParameterBank,
                      extra_parameter_ + offsetof(ExtraParameter, writer_state));
  code_.move(x, 1U);
  code_.when(kMatches).atomic(machine::Atomic::exchange, x, 4,
                              {computation::Space::global, address, offsetof(WriterState, stopped)},
                              x);
  code_.compare(kMatches, machine::Comparison::equal, machine::Sign::without, x, 0U, kMatches);
}

void RingWriter::keep_sample(Register block, uint32_t site) {
  code_.move(block + kArgument, site);
  code_.call(label_for(samplings_, block), block + kLink);
}

void RingWriter::write_subroutines() {
  for (const auto& [block, label] : samplings_) {
    code_.place(label);
    write_sampling(code_, {block}, extra_parameter_);
  }
  for (const auto& [block, label] : claims_) {
    code_.place(label);
    write_claim(code_, {block}, extra_parameter_);
  }
  for (const auto& [block, label] : openings_) {
    code_.place(label);
    write_opening({block});
  }
}

}  // namespace cudatap::patching
