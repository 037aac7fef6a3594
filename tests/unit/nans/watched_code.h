// A few lines of SASS with the sites of `run --nan`, which imagined threads come by.
#pragma once

#include <fmt/core.h>

#include "../probes/imagined_thread.h"
#include "cmd/nan_probes/stories.h"

namespace cudatap::nan_probes {

inline constexpr uint32_t kOne = 0x3f800000;
inline constexpr uint32_t kInfinity = 0x7f800000;
inline constexpr uint32_t kNan = 0x7fffffff;
// High words of addresses
inline constexpr uint32_t kGlobal = 0x7000;
inline constexpr uint32_t kStack = 0x7100;

class WatchedCode {
 public:
  struct Line {
    Line(const char* its_text, uint32_t its_number = 0) : text(its_text), number(its_number) {}

    std::string text;
    // The immediate operand, as it is encoded.
    uint32_t number;
  };
  struct Thread {
    uint32_t x = 0;
    uint32_t block = 0;
    uint64_t launch = 0;
  };
  // By number. The others hold 0.
  using Registers = std::map<uint8_t, uint32_t>;

  WatchedCode(std::initializer_list<Line> lines) {
    decoding::Kernel kernel{.name = "kernel", .sm = 90};
    decoding::Routine& routine = kernel.routines.emplace_back();
    uint32_t offset = 0;
    for (const Line& line : lines) {
      routine.instructions.push_back(decoding::decode_instruction(
          {.offset = offset, .text = line.text}, {uint64_t{line.number} << 32, 0}, kernel.sm));
      offset += sizeof(Instruction);
    }
    routine.functions.push_back({kernel.name, 0, offset});
    routine.reachable = lines.size();
    plan_ = plan_nan_watch(kernel);
    sites_ = probing::sites_of(plan_.plan, kernel, nullptr);
    for (uint32_t i = 0; i < sites_.size(); ++i) sites_[i].number = i;
    memory_.spans.push_back({.start = uint64_t{kGlobal} << 32, .end = uint64_t{kGlobal + 1} << 32});
  }

  // "3 stored float32", for each site in the order of the code. `?` marks what may be an integer.
  std::string sites() const {
    std::map<uint32_t, std::string> by_line;
    for (size_t i = 0; i < sites_.size(); ++i) {
      std::string& text = by_line[plan_.plan.sites[i].instruction];
      text = name_of(plan_.watches[i].role);
      for (const Watch::Part& part : plan_.watches[i].parts) {
        text += fmt::format(" {}{}", name_of(part.number.format), part.is_doubtful ? "?" : "");
      }
    }
    std::string all;
    for (const auto& [line, text] : by_line) {
      all += fmt::format("{}{} {}", all.empty() ? "" : ", ", line, text);
    }
    return all;
  }

  const std::map<std::string, uint32_t>& left_out() const { return plan_.plan.left_out; }

  // Returns whether the thread logs there.
  bool run(Thread thread, uint32_t line, const Registers& before, const Registers& after = {}) {
    const auto site = std::ranges::find(plan_.plan.sites, line, &patching::Site::instruction);
    if (site == plan_.plan.sites.end()) return false;
    computation::ImaginedThread imagined = imagine(before, after);
    if (!imagined.matches(*site->condition)) return false;

    std::vector<uint32_t> words = {0, thread.x, thread.block, 0};
    for (const auto* trees : {&site->before, &site->after}) {
      for (const uint32_t word : imagined.logged(*trees)) words.push_back(word);
      words.resize(size_t{probe_log::chunks_for(static_cast<uint32_t>(words.size()))} *
                   probe_log::kWordsInChunk);
    }
    const size_t index = site - plan_.plan.sites.begin();
    const probing::Record record{&sites_[index], thread.launch, &memory_, words.data()};
    if (auto sighting = Sighting::in(record, plan_.watches[index])) {
      stories_.add(thread.launch, std::move(*sighting));
    }
    return true;
  }

  Stories::Told told() { return stories_.told(); }

 private:
  static computation::ImaginedThread imagine(const Registers& before, const Registers& after) {
    constexpr uint8_t kRegistersUsed = 32;
    constexpr size_t kHighWordOfLocalWindow = 0x24;
    computation::ImaginedThread imagined;
    for (uint8_t number = 0; number < kRegistersUsed; ++number) {
      for (const bool is_after : {false, true}) {
        const Registers& given = is_after ? after : before;
        imagined.registers[{computation::RegisterFile::general, number, is_after}] =
            given.contains(number) ? given.at(number) : 0;
        imagined.registers[{computation::RegisterFile::predicate, number, is_after}] = 0;
      }
    }
    imagined.banks[0].resize(kHighWordOfLocalWindow + sizeof kStack);
    std::memcpy(&imagined.banks[0][kHighWordOfLocalWindow], &kStack, sizeof kStack);
    return imagined;
  }

  NanPlan plan_;
  std::vector<probing::Site> sites_;
  probing::AddressMap memory_;
  Stories stories_;
};

}  // namespace cudatap::nan_probes
