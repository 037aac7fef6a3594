#include "cmd/post_mortem/rewind.h"

#include <algorithm>

namespace cudatap::post_mortem {
namespace {

using control_flow::Flow;
using decoding::Decoded;

constexpr size_t kLongestTrace = 1024;
constexpr int kMostSteps = 2000;
constexpr size_t kDeepestSearch = 100;
constexpr size_t kMostOrigins = 200;

bool holds(const std::vector<decoding::Registers>& all, Register one) {
  return std::ranges::any_of(all, [one](const decoding::Registers& each) {
    return each.file == one.file && one.number >= each.first &&
           one.number < each.first + each.count;
  });
}

// It waits for the result of `load`, which comes only with the fault.
bool waits_for(const Decoded& instruction, const Decoded& load) {
  return std::ranges::any_of(load.writes, [&](const decoding::Registers& each) {
    return holds(instruction.reads, {each.file, each.first}) ||
           holds(instruction.reads, {each.file, static_cast<uint8_t>(each.first + each.count - 1)});
  });
}

// Other lanes join the warp there, which have run other instructions.
bool is_meeting(const Decoded& instruction) {
  return instruction.stem == "BSYNC" || instruction.stem == "WARPSYNC";
}

template <class Next>
std::vector<bool> reached(size_t size, std::vector<uint32_t> open, const Next& next) {
  std::vector<bool> seen(size);
  while (!open.empty()) {
    const uint32_t at = open.back();
    open.pop_back();
    if (seen[at]) continue;
    seen[at] = true;
    next(at, open);
  }
  return seen;
}

}  // namespace

// For one thread.
class Rewind::Search {
 public:
  Search(Rewind& rewind, const Sources& dumped) : rewind_(rewind), dumped_(dumped) {}

  // Before the instruction at this place in the trace.
  Word in_trace(size_t place, Register wanted) {
    const std::pair key(place, wanted);
    if (const auto known = known_.find(key); known != known_.end()) return known->second;
    if (++steps_ > kMostSteps || open_.size() > kDeepestSearch || !open_.insert(key).second)
      return std::nullopt;
    const Word word = find(place, wanted);
    open_.erase(key);
    if (word) known_.emplace(key, *word);
    return word;
  }

  // Before the last time that this instruction ran, whenever that was.
  Word anywhere(uint32_t at, Register wanted) {
    if (!rewind_.is_written_from(at, wanted)) return dumped_.register_value(wanted);
    return from_only_writer(at, wanted);
  }

  std::optional<bool> ran(size_t place) {
    const Decoded& code = instruction(place);
    if (!code.guard) return !code.never_runs;
    const decoding::Registers predicate = code.guard->predicate;
    const Word word = in_trace(place, {predicate.file, predicate.first});
    return word ? std::optional((*word != 0) != code.guard->is_negated) : std::nullopt;
  }

 private:
  const Decoded& instruction(size_t place) const {
    return rewind_.routine_.instructions[rewind_.trace_[place]];
  }
  // Unless its guard is known to have kept it from that.
  bool may_write(size_t place, Register wanted) {
    return rewind_.writes(rewind_.trace_[place], wanted) && ran(place) != false;
  }
  Word computed(const Decoded& code, Register wanted, std::function<Word(Register)> read) const {
    return result_of(code, wanted,
                     {std::move(read), dumped_.constant, dumped_.thread, dumped_.block});
  }

  Word find(size_t place, Register wanted) {
    size_t next = place;
    while (next < rewind_.trace_.size() && !may_write(next, wanted)) ++next;
    const bool is_last = next == rewind_.trace_.size();
    if (is_last && !rewind_.is_written_after_trace(wanted)) return dumped_.register_value(wanted);
    const Word word = is_last ? std::nullopt : undone(next, wanted);
    return word ? word : made_again(place, wanted);
  }

  Word undone(size_t place, Register wanted) {
    if (!adds_to(instruction(place), wanted) || ran(place) != true) return std::nullopt;
    const Word sum = in_trace(place + 1, wanted);
    const Word added =
        !sum ? std::nullopt : computed(instruction(place), wanted, [&](Register source) {
          return source == wanted ? Word(0) : in_trace(place, source);
        });
    return added ? Word(*sum - *added) : std::nullopt;
  }

  Word made_again(size_t place, Register wanted) {
    while (place-- > 0) {
      if (!may_write(place, wanted)) continue;
      if (ran(place) != true) return std::nullopt;
      return computed(instruction(place), wanted,
                      [&](Register source) { return in_trace(place, source); });
    }
    return from_only_writer(rewind_.trace_.front(), wanted);
  }

  // It ends at values that never change, so it does not matter how often that has run.
  Word from_only_writer(uint32_t at, Register wanted) {
    const std::vector<uint32_t>& writers = rewind_.writers_before(at, wanted);
    if (writers.size() != 1 || writers[0] == kEntry || ++steps_ > kMostSteps ||
        depth_ > kDeepestSearch)
      return std::nullopt;
    const uint32_t writer = writers[0];
    ++depth_;
    const Word word = computed(rewind_.routine_.instructions[writer], wanted,
                               [&](Register source) { return anywhere(writer, source); });
    --depth_;
    return word;
  }

  Rewind& rewind_;
  const Sources& dumped_;
  std::map<std::pair<size_t, Register>, uint32_t> known_;
  std::set<std::pair<size_t, Register>> open_;
  int steps_ = 0;
  size_t depth_ = 0;
};

Rewind::Rewind(const decoding::Routine& routine, uint32_t faulted, uint32_t stopped)
    : routine_(routine), flow_(routine), faulted_(faulted) {
  trace_back();
  trace_on(stopped);
}

void Rewind::trace_back() {
  for (uint32_t at = faulted_; trace_.size() < kLongestTrace; at = flow_.predecessors(at)[0]) {
    trace_.push_back(at);
    if (flow_.predecessors(at).size() != 1 || std::ranges::count(flow_.entries(), at) != 0) break;
  }
  std::ranges::reverse(trace_);
  fault_in_trace_ = trace_.size() - 1;
}

void Rewind::trace_on(uint32_t stopped) {
  const std::vector<Decoded>& code = routine_.instructions;
  const auto lets_pass = [&](uint32_t at) {
    return at != faulted_ && !waits_for(code[at], code[faulted_]);
  };
  const auto onward = [&](uint32_t at, std::vector<uint32_t>& open) {
    if (lets_pass(at))
      open.insert(open.end(), flow_.successors(at).begin(), flow_.successors(at).end());
  };
  const std::vector<bool> ahead = reached(code.size(), flow_.successors(faulted_), onward);
  may_have_repeated_ = ahead[faulted_];
  if (stopped == faulted_ && !may_have_repeated_) return;
  if (stopped >= code.size() || !ahead[stopped]) {
    // In a function that it called, or where it should not have got to.
    const auto function_at = [this](uint32_t at) {
      return std::ranges::count_if(flow_.entries(), [at](uint32_t entry) { return entry <= at; });
    };
    has_passed_ = function_at(stopped) != function_at(faulted_);
    for (uint32_t at = 0; at < code.size(); ++at) later_.push_back(at);
    return;
  }
  const auto back = [&](uint32_t at, std::vector<uint32_t>& open) {
    for (const uint32_t before : flow_.predecessors(at)) {
      if (ahead[before] && lets_pass(before)) open.push_back(before);
    }
  };
  std::vector<uint32_t> last;
  back(stopped, last);
  const std::vector<bool> between = reached(code.size(), last, back);
  for (uint32_t at = faulted_; !between[stopped];) {
    std::vector<uint32_t> ways = flow_.successors(at);
    std::erase_if(ways, [&](uint32_t next) { return !between[next] && next != stopped; });
    if (ways.size() != 1 || trace_.size() > 2 * kLongestTrace) break;
    if (ways[0] == stopped) return;
    if (is_meeting(code[ways[0]])) break;
    trace_.push_back(at = ways[0]);
  }
  trace_.resize(fault_in_trace_ + 1);
  for (uint32_t at = 0; at < code.size(); ++at) {
    if (between[at]) later_.push_back(at);
  }
}

bool Rewind::writes(uint32_t at, Register target) const {
  const Decoded& code = routine_.instructions[at];
  return !code.is_understood || code.stem == "CALL" ||
         (!code.never_runs && holds(code.writes, target));
}

bool Rewind::is_written_after_trace(Register target) {
  return std::ranges::any_of(later_, [&](uint32_t at) { return writes(at, target); });
}

bool Rewind::is_written_from(uint32_t at, Register target) {
  const auto [entry, is_new] = written_from_.try_emplace({at, target});
  if (!is_new) return entry->second;
  const std::vector<bool> after = flow_.after({at}, Flow::Loops::repeated);
  const std::vector<bool> before = flow_.before(faulted_, Flow::Loops::repeated);
  bool is_written = writes(at, target) || is_written_after_trace(target);
  for (uint32_t i = 0; i < flow_.size(); ++i)
    is_written |= after[i] && before[i] && writes(i, target);
  for (size_t i = fault_in_trace_; i < trace_.size(); ++i) is_written |= writes(trace_[i], target);
  return entry->second = is_written;
}

const std::vector<uint32_t>& Rewind::writers_before(uint32_t at, Register target) {
  const auto [entry, is_new] = writers_.try_emplace({at, target});
  std::vector<uint32_t>& writers = entry->second;
  if (!is_new) return writers;
  const auto go_back = [&](uint32_t from, std::vector<uint32_t>& open) {
    if (std::ranges::count(flow_.entries(), from) != 0) writers.push_back(kEntry);
    open.insert(open.end(), flow_.predecessors(from).begin(), flow_.predecessors(from).end());
  };
  std::vector<uint32_t> first;
  go_back(at, first);
  reached(flow_.size(), first, [&](uint32_t each, std::vector<uint32_t>& open) {
    const bool is_writer = writes(each, target);
    if (is_writer) writers.push_back(each);
    if (!is_writer || routine_.instructions[each].guard) go_back(each, open);
  });
  return writers;
}

Word Rewind::before_fault(Register wanted, const Sources& dumped) {
  return Search(*this, dumped).in_trace(fault_in_trace_, wanted);
}

std::optional<bool> Rewind::ran(const Sources& dumped) {
  return Search(*this, dumped).ran(fault_in_trace_);
}

std::set<uint32_t> Rewind::origins(const std::vector<Register>& registers, const Sources& dumped) {
  std::set<uint32_t> offsets;
  std::set<uint32_t> seen;
  std::vector<uint32_t> open;
  const auto follow = [&](uint32_t at, Register source) {
    for (const uint32_t writer : writers_before(at, source)) {
      if (writer != kEntry && seen.size() < kMostOrigins && seen.insert(writer).second)
        open.push_back(writer);
    }
  };
  for (const Register each : registers) follow(faulted_, each);
  while (!open.empty()) {
    const uint32_t at = open.back();
    open.pop_back();
    const std::vector<decoding::Operand>& operands = routine_.instructions[at].operands;
    if (std::ranges::count(operands, decoding::Operand::Kind::address, &decoding::Operand::kind) !=
        0)
      continue;
    for (const decoding::Operand& operand : operands) {
      const decoding::Registers named =
          operand.terms.empty() ? operand.registers : operand.terms[0].registers;
      if (operand.kind == decoding::Operand::Kind::constant) {
        const Word index = operand.terms.empty()
                               ? 0
                               : Search(*this, dumped).anywhere(at, {named.file, named.first});
        if (operand.bank == 0 && index)
          offsets.insert(static_cast<uint32_t>(operand.offset) + *index);
      } else if (!operand.is_result && named.file < computation::RegisterFile::predicate) {
        for (uint8_t i = 0; i < named.count; ++i)
          follow(at, {named.file, static_cast<uint8_t>(named.first + i)});
      }
    }
  }
  return offsets;
}

}  // namespace cudatap::post_mortem
