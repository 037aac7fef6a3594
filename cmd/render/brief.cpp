#include "cmd/render/brief.h"

#include <fmt/core.h>

#include <algorithm>

#include "cmd/types/value.h"

namespace cudatap::render {
namespace {

constexpr size_t kArgumentsWidth = 60;
constexpr size_t kAggregateWidth = 28;

std::string brief_value(const run_file::Run& run, const types::Variable& argument,
                        const run_file::Bank& bank) {
  if (argument.size == run_file::kAddressSize) {
    const uint64_t word = bank.word_at(argument.offset);
    if (const run_file::Pointer* pointer = argument.pointer_at(bank, 0)) {
      const uint64_t offset = run.offset_in(pointer->allocation, word);
      return fmt::format("@{}{}{}", pointer->allocation,
                         offset == 0 ? "" : fmt::format("+{:#x}", offset),
                         pointer->freed ? " (freed)" : "");
    }
    if (argument.holds_address_at(0)) return word == 0 ? "null" : fmt::format("{:#x}", word);
  }
  if (argument.is_typed() && argument.size <= kAggregateWidth) {
    std::string text = types::format_field({run, argument, &bank}, types::find_field(argument, ""));
    if (text.size() <= kAggregateWidth || !text.starts_with('{')) return text;
  }
  if (argument.is_typed() || argument.size > run_file::kAddressSize)
    return fmt::format("{{{} bytes}}", argument.size);
  uint64_t bits = 0;
  if (argument.size > 0) std::memcpy(&bits, argument.bytes_in(bank).data(), argument.size);
  std::string text = fmt::format("{:#x}", bits);
  return argument.type->name.empty() ? text : '{' + text + '}';
}

}  // namespace

std::string brief_arguments(const types::TypedRun& typed, const run_file::Launch& launch) {
  const run_file::Run& run = typed.run();
  if (!run.kernels[launch.kernel].params) return "unknown";
  const std::vector<types::Variable>& arguments = typed.arguments(launch.kernel);
  std::string text;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const run_file::LaunchDetails& details = run.details[launch.details];
    const types::Variable& argument = arguments[i];
    const bool whole = details.supplied_of(argument.offset, argument.size) == argument.size;
    const std::string value = details.is_unreadable(i) ? "unreadable"
                              : whole                  ? brief_value(run, argument, launch.params())
                                                       : "cut short";
    if (i > 0) text += ", ";
    // Half a number would read as another number.
    if (text.size() + value.size() > kArgumentsWidth) return text + "...";
    text += value;
  }
  return text;
}

std::string brief_device(const run::Context& context) {
  if (!context.device) return "none";
  std::string text = std::to_string(*context.device);
  if (!context.device_name.empty()) text += ", " + context.device_name;
  if (context.sm) text += fmt::format(" (sm_{})", *context.sm);
  return text;
}

std::string stream_in_words(const run_file::Run& run, run::Id stream) {
  return fmt::format("stream {} ({})", stream, name_of(run.streams[stream].kind));
}

std::string process_in_words(const run::Process& process) {
  const std::string rank = run_file::rank_of(process);
  return rank.empty() ? fmt::format("process {}", process.id) : "rank " + rank;
}

std::string brief_duration(uint64_t nanoseconds) {
  const auto time = static_cast<double>(nanoseconds);
  if (time < 1e6) return fmt::format("{:.1f} us", time / 1e3);
  return time < 1e9 ? fmt::format("{:.2f} ms", time / 1e6) : fmt::format("{:.3f} s", time / 1e9);
}

std::string brief_duration(const run::Timing& timing) {
  return brief_duration(timing.end - std::min(timing.start, timing.end));
}

}  // namespace cudatap::render
