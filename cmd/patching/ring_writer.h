// The GPU's end of the log: code that claims room in the ring and stores records there.
#pragma once

#include <array>
#include <map>

#include "cmd/lowering/lowering.h"

namespace cudatap::patching {

// True if kMatches is in any active lane.
inline constexpr machine::Predicate kAnyMatches{1};

// It works in the first kRegisters of a block, but for the one that keeps the predicates. What all
// sites do alike is in subroutines, which a section has once for each block.
class RingWriter {
 public:
  static constexpr unsigned kRegisters = 12;
  // From this one on, they are free while a record is open.
  static constexpr unsigned kFreeFrom = 10;

  RingWriter(machine::Assembler& code, uint32_t extra_parameter)
      : code_(code), extra_parameter_(extra_parameter) {}

  // Claims `chunks` for each lane with kMatches, for `records` records. Returns the register with
  // their place, which is negative in the other lanes, and in all if the records are dropped.
  machine::Register claim(machine::Register block, uint32_t chunks, uint32_t records);
  // Sets kMatches from such a place.
  void select_lanes(machine::Register place);
  void branch_if_none_matches(machine::Label target);

  // Starts the record at `place`.
  void open(machine::Register block, machine::Register place, uint32_t site);

  // Whoever writes many records makes the parts of `open` once, and has no call in each.
  // Returns the registers with the words of probe_log::RecordStart that tell the thread.
  std::array<machine::Register, 3> read_thread(machine::Register block);
  // It holds until a call, and leaves the register that `claim` returns alone.
  void find_ring(machine::Register block);
  // After `find_ring`: goes to a chunk of the record that lies `skip` chunks after `place`.
  void go_to(machine::Register block, machine::Register place, uint32_t skip, uint32_t site,
             uint32_t chunk);
  void append_launch();

  // A word that is made in this register need not be moved.
  machine::Register next_word() const;
  void append(machine::Register word);
  // The next word starts a chunk.
  void end_part();

  // Sets kMatches in one of the lanes that have it, and in no lane ever again.
  void keep_first_ever(machine::Register block);
  // Clears kMatches in all lanes but those of a sample: see sampling.h.
  void keep_sample(machine::Register block, uint32_t site);

  // Call it once, where no code runs into it.
  void write_subroutines();

 private:
  machine::Label label_for(std::map<uint8_t, machine::Label>& labels, machine::Register block);
  void load_field(machine::Register to, uint32_t size, size_t field);
  void locate(machine::Register block, machine::Register position, machine::Register ring);
  void write_opening(machine::Register block);

  machine::Assembler& code_;
  uint32_t extra_parameter_;
  // By block.
  std::map<uint8_t, machine::Label> claims_;
  std::map<uint8_t, machine::Label> openings_;
  std::map<uint8_t, machine::Label> samplings_;

  // Of the open record.
  machine::Register block_{};
  uint32_t site_ = 0;
  uint32_t chunk_ = 0;
  uint32_t words_ = 0;
};

}  // namespace cudatap::patching
