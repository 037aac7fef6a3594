// What a hunt saw on a GPU, as scripts/pack_hunts.py keeps it.
#pragma once

#include <fstream>
#include <memory>
#include <utility>

#include "cmd/divergence/walk.h"
#include "common/base/error.h"
#include "common/base/file.h"

namespace cudatap::divergence {

inline traces::Code code_in(const std::string& listing) {
  constexpr unsigned kSm = 90;
  decoding::Kernel kernel;
  std::string section;
  for (sass::Function& function : sass::parse_listing(read_file(listing), kSm)) {
    if (kernel.name.empty()) kernel.name = function.name;
    if (std::exchange(section, function.section) != function.section)
      kernel.routines.emplace_back();
    decoding::Routine& routine = kernel.routines.back();
    routine.functions.push_back({function.name, function.instructions.front().offset,
                                 function.instructions.back().offset + 1});
    for (sass::Instruction& listed : function.instructions) {
      routine.instructions.push_back(decoding::decode_instruction(std::move(listed), {}, kSm));
    }
  }
  return traces::Code(std::move(kernel));
}

struct RecordedHunt : Evidence {
  explicit RecordedHunt(const std::string& name) : folder(HUNTS "/" + name + "/") {
    std::ifstream facts(folder + "element");
    facts >> std::hex >> element.address >> element.values[kGood].bits >>
        element.values[kBad].bits >> std::dec >> element.values[kGood].size >> block[0] >>
        block[1] >> block[2];
    if (!facts) throw Error("there is no hunt " + name);
    element.values[kBad].size = element.values[kGood].size;
    for (const Side side : kSides) {
      codes[side] = std::make_unique<traces::Code>(code_in(folder + kSideNames[side] + ".sass"));
      logs[side] = traces::read_log(folder + kSideNames[side] + ".jsonl", *codes[side]);
      for (auto& [thread, steps] : logs[side].threads)
        traces::add_skipped_steps(steps, *codes[side]);
    }
    stores = logs;
  }

  const traces::Code& code(Side side) const override { return *codes[side]; }
  Shape shape(Side /*side*/) const override { return {.block = block}; }
  Both<traces::Log> writes(const Both<Spot>& /*spots*/) override { return stores; }
  Both<const traces::Trace*> trace(const Both<traces::Thread>& threads) override {
    return {&logs[kGood].threads.at(threads[kGood]), &logs[kBad].threads.at(threads[kBad])};
  }

  void swap_builds() {
    std::swap(element.values[kGood], element.values[kBad]);
    std::swap(codes[kGood], codes[kBad]);
    std::swap(logs[kGood], logs[kBad]);
    std::swap(stores[kGood], stores[kBad]);
  }

  Story walk() { return walk_back(*this, element); }

  std::string folder;
  Element element;
  run::Dimensions block{};
  Both<std::unique_ptr<traces::Code>> codes;
  Both<traces::Log> logs;
  // What the probes at the stores give.
  Both<traces::Log> stores;
};

}  // namespace cudatap::divergence
