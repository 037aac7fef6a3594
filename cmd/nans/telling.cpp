#include "cmd/nans/telling.h"

#include <fmt/core.h>

#include "cmd/types/field.h"
#include "cmd/types/value.h"
#include "cmd/wording/counts.h"

namespace cudatap::nans {
namespace {

using findings::Finding;
using run::NanLink;
using run::NanRole;
using run::NanSighting;
using run::TypeKind;

std::string_view format_name(TypeKind format) {
  if (format == TypeKind::float16) return "half";
  if (format == TypeKind::float32) return "float";
  if (format == TypeKind::float64) return "double";
  return format == TypeKind::bfloat16 ? "bfloat16" : "";
}

// 0 where it is not known.
uint32_t element_size(TypeKind format) {
  if (format == TypeKind::float16 || format == TypeKind::bfloat16) return 2;
  return format == TypeKind::float32 ? 4 : format == TypeKind::float64 ? 8 : 0;
}

// The innermost that is in no header of the system or the toolkit, or null.
const run::NanSourceLine* own_line_of(const NanSighting& sighting) {
  for (const run::NanSourceLine& line : sighting.source) {
    const size_t folder = line.file.rfind("/include/");
    const bool is_toolkit = folder != std::string::npos &&
                            std::min(line.file.find("/cuda/"), line.file.find("/cuda-")) < folder;
    if (!is_toolkit && !line.file.starts_with("/usr/include/")) return &line;
  }
  return nullptr;
}

std::string instruction_text(const NanSighting& sighting) {
  std::string text = fmt::format("{}  at {:#x}", sighting.instruction, sighting.offset);
  if (!sighting.function.empty())
    text += " in " + sighting.function.substr(0, sighting.function.find('(', 1));
  const run::NanSourceLine* line = own_line_of(sighting);
  if (line == nullptr && !sighting.source.empty()) line = &sighting.source.front();
  if (line != nullptr) {
    text += fmt::format(", {}:{}", line->file.substr(line->file.rfind('/') + 1), line->line);
  }
  return text;
}

std::string thread_text(const NanSighting& one) {
  return fmt::format("block {},{},{} thread {},{},{}", one.block[0], one.block[1], one.block[2],
                     one.thread[0], one.thread[1], one.thread[2]);
}

std::string value_text(const NanSighting& sighting) {
  const std::string_view format = format_name(sighting.format);
  return fmt::format("NaN ({}{}{:#x})", format, format.empty() ? "" : " ", sighting.bits);
}

// An address, as the launch's arguments lead to it.
struct Place {
  std::string text;
  std::optional<uint32_t> argument;
  std::optional<uint32_t> pointer_at;
  std::string field;
  uint64_t distance = 0;
};

class Teller {
 public:
  Teller(const findings::Subject& subject, const Beginning& beginning)
      : typed_(subject.typed), run_(subject.run), beginning_(beginning), nan_(*beginning.nan) {}

  Finding tell() && {
    finding_.certainty =
        beginning_.is_certain() ? findings::Certainty::certain : findings::Certainty::suspicion;
    finding_.launch = nan_.launch;
    finding_.repeats = nan_.repeats;
    const NanSighting& main = nan_.origins.empty() ? nan_.exit : nan_.origins.front();
    for (const run::NanSourceLine* line : {own_line_of(nan_.exit), own_line_of(main)}) {
      if (line != nullptr) finding_.source = {line->file, line->line};
    }
    nan_.origins.empty() ? tell_unknown_origin() : tell_origin(main);
    tell_exit();
    if (!nan_.origins.empty()) tell_link(main);
    for (size_t i = 1; i < nan_.origins.size(); ++i) tell_other_origin(i);
    tell_doubts();
    if (beginning_.first_heir) {
      add("spread", fmt::format("{} stored a NaN that may come from this one, first launch {}",
                                count_of(beginning_.heirs, "later launch", "later launches"),
                                *beginning_.first_heir));
    }
    return std::move(finding_);
  }

 private:
  void add(std::string label, std::string text) {
    finding_.evidence.push_back({std::move(label), std::move(text)});
  }
  void note(std::string name, findings::Value value) {
    finding_.data.emplace_back(std::move(name), std::move(value));
  }
  void note_sighting(const std::string& prefix, const NanSighting& one) {
    note(prefix + "instruction", one.instruction);
    note(prefix + "instruction_offset", int64_t{one.offset});
    note(prefix + "block", std::vector<int64_t>(one.block.begin(), one.block.end()));
    note(prefix + "thread", std::vector<int64_t>(one.thread.begin(), one.thread.end()));
    if (one.address) note(prefix + "address", fmt::format("{:#x}", *one.address));
  }

  Place place_of(const NanSighting& sighting, const std::optional<run_file::Pointer>& in) const {
    const uint64_t address = sighting.address.value_or(0);
    Place place{.text = types::format_address(run_, address, in ? &*in : nullptr)};
    if (!in) return place;
    const run_file::Bank bank = beginning_.launch->params();
    const std::vector<types::Variable>& arguments = typed_.arguments(beginning_.launch->kernel);
    for (uint32_t i = 0; i < arguments.size(); ++i) {
      arguments[i].for_each_pointer(bank, [&](const run_file::Pointer& pointer) {
        const uint64_t start = bank.word_at(pointer.at);
        if (pointer.allocation != in->allocation || pointer.unread || start > address) return;
        if (place.argument && address - start >= place.distance) return;
        place.argument = i;
        place.pointer_at = pointer.at - arguments[i].offset;
        place.distance = address - start;
      });
    }
    if (!place.argument || !place.pointer_at) return place;
    const types::Variable& argument = arguments[*place.argument];
    place.field =
        argument.name +
        types::field_with_bit({run_, argument, &bank}, uint64_t{*place.pointer_at} * 8).path;
    const uint32_t size = element_size(sighting.format);
    std::string pointer = fmt::format("argument {}", *place.argument);
    if (place.field.starts_with('+')) {
      pointer = fmt::format("(the pointer at {} in {})", place.field, pointer);
    } else if (!place.field.empty()) {
      pointer += " (" + place.field + ")";
    }
    place.text = fmt::format("{} + {:#x} ({}{})", pointer, place.distance,
                             size == 0 ? "" : fmt::format("element {}, ", place.distance / size),
                             place.text);
    return place;
  }

  // What the launch did with it.
  std::string lets_out() const {
    return is_proven(nan_) || beginning_.confirmed_by ? "stored" : "may have stored";
  }

  void tell_origin(const NanSighting& origin) {
    note("origin", std::string(name_of(origin.role)));
    note_sighting("", origin);
    if (origin.role == NanRole::made) return tell_making(origin);
    if (origin.role == NanRole::constant) return tell_constant(origin);
    if (comes_from_memory(origin.role)) return tell_input(origin);
    finding_.kind = "nan-made";
    finding_.summary = lets_out() + " a NaN that is a constant in its code";
    add("set by", instruction_text(origin));
    add("in", thread_text(origin));
    finding_.next_step =
        "A math function gives such a NaN for an argument outside its domain. If the kernel means "
        "to store it, name the kernel in an ignore file.";
  }

  void tell_making(const NanSighting& origin) {
    const bool had_none =
        nan_.unseen.empty() &&
        std::ranges::none_of(nan_.origins, run::comes_from_memory, &NanSighting::role);
    finding_.kind = "nan-made";
    finding_.summary =
        fmt::format("made a NaN{}{}, and {} {}", origin.cause.empty() ? "" : " by ", origin.cause,
                    lets_out(), link_between(origin, nan_.exit) == NanLink::thread ? "it" : "one");
    add("made by", instruction_text(origin));
    add("in", thread_text(origin));
    std::string operands;
    for (const auto& [name, value] : origin.operands) {
      operands += fmt::format("{}{} = {}", operands.empty() ? "" : ", ", name, value);
    }
    const bool is_matrix =
        origin.instruction.find("MMA.") != std::string::npos && origin.cause.empty();
    if (!operands.empty())
      add("operands",
          operands + (is_matrix ? "; the warp's other threads hold the rest of the factors" : ""));
    if (had_none) add("inputs", "no NaN was seen in the loads that lead to the store");
    note("operands", operands);
    note("cause", origin.cause);
    finding_.next_step =
        "Find where those operands come from. `cudatap probe --at all`, with --kernel and an --if "
        "for that thread, shows all that it computes.";
  }

  void tell_input(const NanSighting& origin) {
    finding_.kind = "nan-input";
    finding_.summary = fmt::format("{} a NaN, and its input {} one", lets_out(),
                                   origin.is_doubtful ? "may already have held" : "already held");
    if (origin.address) {
      const Place place = place_of(origin, beginning_.origins.front());
      add("input", value_text(origin) + " at " + place.text);
      finding_.argument = place.argument;
      finding_.offset = place.pointer_at;
      finding_.field = place.field;
      if (place.argument) note("distance", static_cast<int64_t>(place.distance));
    } else {
      add("input", value_text(origin) + (origin.role == NanRole::loaded_from_shared
                                             ? " in shared memory, which the kernel fills with "
                                               "asynchronous copies whose sources are not seen"
                                             : ", at an address that is not known"));
    }
    add("loaded by", instruction_text(origin));
    add("in", thread_text(origin));
    finding_.next_step =
        "Find what put it there. Memory that was never written may hold a NaN, and multiplying it "
        "by zero leaves it one: set padding to 0, or select around it.";
  }

  void tell_constant(const NanSighting& origin) {
    const auto [bank, offset] = origin.bank.value_or(std::array<uint32_t, 2>{UINT32_MAX, 0});
    const run::Id kernel = beginning_.launch->kernel;
    const bool is_argument = bank == run::kParameterBank;
    const std::vector<types::Variable>& variables =
        is_argument ? typed_.arguments(kernel) : typed_.constants(run_.kernels[kernel].module);
    std::string name = origin.name.empty() ? "a constant" : origin.name;
    for (uint32_t i = 0; i < variables.size() && (is_argument || bank == run::kConstantBank); ++i) {
      const types::Variable& variable = variables[i];
      if (!variable.bank_offset || offset - *variable.bank_offset >= variable.size) continue;
      finding_.offset = offset - *variable.bank_offset;
      if (!variable.name.empty()) finding_.field = origin.name;
      if (is_argument) {
        finding_.argument = i;
        name = finding_.field.empty() ? fmt::format("argument {}", i)
                                      : fmt::format("argument {} ({})", i, name);
      } else {
        finding_.symbol = variable.name;
      }
    }
    finding_.kind = "nan-input";
    finding_.summary = fmt::format("{} a NaN, and {} is one", lets_out(), name);
    if (origin.bank) add("input", name + ", at " + types::format_operand(bank, offset));
    add("read by", instruction_text(origin));
    finding_.shows_launch = true;
    finding_.next_step = "Find where the host computes that value.";
  }

  void tell_unknown_origin() {
    finding_.kind = "nan-stored";
    finding_.summary = lets_out() + " a NaN whose origin was not seen";
    finding_.next_step =
        "Look for NaN and inf in the launch's inputs. `cudatap probe` shows what the thread loads.";
  }

  void tell_exit() {
    const NanSighting& exit = nan_.exit;
    std::string target = exit.role == NanRole::staged ? "shared memory" : "a surface";
    if (exit.address) target = place_of(exit, beginning_.exit).text;
    add("stored", value_text(exit) + " to " + target);
    add("stored by", instruction_text(exit));
    if (nan_.origins.empty()) add("in", thread_text(exit));
    note("format", std::string(name_of(exit.format)));
    note_sighting("store_", exit);
  }

  void tell_link(const NanSighting& origin) {
    const NanLink link = link_between(origin, nan_.exit);
    note("same_thread", link == NanLink::thread);
    add("link",
        link == NanLink::thread
            ? "the same thread did both, and the code leads from the one to the other"
            : fmt::format("inferred: the code leads from the one to the other, but the store "
                          "was seen in {}",
                          thread_text(nan_.exit)));
  }

  void tell_other_origin(size_t index) {
    const NanSighting& other = nan_.origins[index];
    std::string what = other.role == NanRole::made       ? "made a NaN"
                       : other.role == NanRole::literal  ? "set a NaN"
                       : other.role == NanRole::constant ? "read a constant NaN"
                                                         : "loaded " + value_text(other);
    if (other.address) what += " from " + place_of(other, beginning_.origins[index]).text;
    add("also", fmt::format("{} {}: {}", thread_text(other), what, instruction_text(other)));
  }

  void tell_doubts() {
    if (!nan_.unseen.empty()) {
      add("unseen", "the operands of " + nan_.unseen.substr(0, nan_.unseen.find(' ')) +
                        ", which leads to the store");
    }
    if (beginning_.confirmed_by) {
      add("confirmed", fmt::format("launch {} loaded a NaN from memory that this launch was given",
                                   *beginning_.confirmed_by));
    } else if (nan_.exit.role == NanRole::staged) {
      add("doubt", "bulk copies take shared memory to global memory, but may leave this part out");
    } else if (!is_proven(nan_)) {
      add("doubt", "as far as the code shows, the stored bits may also be an integer");
    }
    if (beginning_.also_follows) {
      add("doubt",
          fmt::format("it may only pass on the NaN of launch {}", *beginning_.also_follows));
    }
  }

  const types::TypedRun& typed_;
  const run_file::Run& run_;
  const Beginning& beginning_;
  const run::Nan& nan_;
  Finding finding_;
};

}  // namespace

Finding finding_of(const findings::Subject& subject, const Beginning& beginning) {
  return Teller(subject, beginning).tell();
}

}  // namespace cudatap::nans
