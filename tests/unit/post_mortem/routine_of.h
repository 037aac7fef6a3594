// Code for sm_90, from the text of its instructions.
#pragma once

#include "cmd/decoding/decoded.h"

namespace cudatap::post_mortem {

inline decoding::Routine routine_of(std::initializer_list<const char*> lines) {
  decoding::Routine routine;
  uint32_t offset = 0;
  for (const char* text : lines) {
    routine.instructions.push_back(
        decoding::decode_instruction({.offset = offset, .text = text}, {}, 90));
    offset += sizeof(Instruction);
  }
  routine.functions.push_back({"kernel", 0, offset});
  routine.reachable = lines.size();
  return routine;
}

}  // namespace cudatap::post_mortem
