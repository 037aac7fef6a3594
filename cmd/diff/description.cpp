#include "cmd/diff/description.h"

#include <fmt/core.h>

#include "cmd/diff/configuration.h"
#include "cmd/wording/counts.h"
#include "common/base/hex.h"

namespace cudatap::diff {
namespace {

// One run's half of a mismatch.
struct Half {
  const Side& side;
  const run_file::Launch& launch;
  const Mismatch& mismatch;
  // Of the attribute, argument or constant.
  uint32_t index;

  const run_file::Run& run() const { return side.run(); }
  const run_file::LaunchDetails& details() const { return run().details[launch.details]; }
  bool is_argument() const { return mismatch.subject == Subject::argument; }
  const types::Variable& variable() const {
    return is_argument() ? side.typed().arguments(launch.kernel)[index]
                         : side.typed().constants(run().module_of(launch).id)[index];
  }
  run_file::Bank bank() const {
    return is_argument() ? launch.params() : run().constant_banks[launch.constants];
  }
  const run_file::Pointer* pointer() const {
    return mismatch.subject == Subject::attribute
               ? details().pointer_of_attribute(index)
               : variable().pointer_at(bank(), mismatch.piece.at);
  }
};

std::string variable_name(const Half& half) {
  const types::Variable& variable = half.variable();
  const types::Piece piece = half.mismatch.piece;
  const bool whole = half.mismatch.cause == Cause::shape || piece.size == variable.size;
  return fmt::format("{} {}{}", half.is_argument() ? "argument" : "constant",
                     half.is_argument() ? std::to_string(half.index) : variable.name,
                     whole ? "" : fmt::format("+{:#x}", piece.at));
}

// Empty unless the piece is an address just outside an allocation.
std::string stray_address(const Half& half, types::Piece piece) {
  const types::Variable& variable = half.variable();
  if (piece.size != run_file::kAddressSize || !variable.may_point_at(piece.at) ||
      variable.pointer_at(half.bank(), piece.at) != nullptr) {
    return "";
  }
  const std::optional<Neighbour> neighbour =
      half.side.neighbours().close_to(half.launch, half.bank().word_at(variable.offset + piece.at));
  if (!neighbour || neighbour->gap == 0) return "";
  return fmt::format("{} {} allocation {}", count_of(neighbour->gap, "byte"),
                     neighbour->distance < 0 ? "before" : "past the end of", neighbour->allocation);
}

std::string piece_value(const Half& half, types::Piece piece) {
  const uint32_t supplied =
      half.details().supplied_of(half.variable().offset + piece.at, piece.size);
  if (half.is_argument() && supplied < piece.size) {
    return "cut short: " +
           to_hex(half.variable().bytes_in(half.bank()).subspan(piece.at, supplied));
  }
  const std::string stray = stray_address(half, piece);
  return stray.empty() ? types::format_piece(half.run(), half.variable(), half.bank(), piece)
                       : stray;
}

std::string variable_value(const Half& half, bool sizes_differ) {
  const types::Variable& variable = half.variable();
  if (half.mismatch.cause != Cause::shape) return piece_value(half, half.mismatch.piece);
  if (half.is_argument() && half.details().is_unreadable(half.index)) return "unreadable";
  const uint32_t supplied = half.details().supplied_of(variable.offset, variable.size);
  if (half.is_argument() && supplied < variable.size) {
    return fmt::format("cut short at {}", count_of(supplied, "byte"));
  }
  if (sizes_differ || variable.size == 0 || variable.size > run_file::kAddressSize) {
    return fmt::format("{} bytes", variable.size);
  }
  std::string words;
  for (const types::Piece piece : types::pieces_of(variable, half.bank())) {
    words += (words.empty() ? "" : ", ") + piece_value(half, piece);
  }
  return words;
}

std::pair<std::string, std::string> name_and_value(const Half& half, bool sizes_differ) {
  const run_file::Launch& launch = half.launch;
  switch (half.mismatch.subject) {
    case Subject::launch:
      return {"launch", half.side.typed().kernel_name(launch.kernel)};
    case Subject::kernel:
      return {"kernel", half.side.typed().kernel_name(launch.kernel)};
    case Subject::grid:
      return {"grid", types::format_dimensions(launch.grid)};
    case Subject::block:
      return {"block", types::format_dimensions(launch.block)};
    case Subject::shared:
      return {"shared", std::to_string(launch.shared)};
    case Subject::cooperative:
      return {"cooperative", is_cooperative(half.run(), launch) ? "true" : "false"};
    case Subject::device: {
      const std::optional<int32_t> device = half.run().context_of(launch).device;
      return {"device", device ? std::to_string(*device) : "none"};
    }
    case Subject::stream:
      return {"stream", std::string(name_of(half.run().streams[launch.stream].kind))};
    case Subject::attribute:
      return {"attribute " + types::attribute_name(half.details().attributes[half.index]),
              types::format_attribute(half.run(), half.details(), half.index)};
    case Subject::argument:
    case Subject::constant:
      return {variable_name(half), variable_value(half, sizes_differ)};
    case Subject::result:
      break;
  }
  return {"result", types::format_result(launch.result)};
}

ChangeKind kind_of(Subject subject, Step step) {
  switch (subject) {
    case Subject::launch:
      return step.a == kNoId ? ChangeKind::extra : ChangeKind::missing;
    case Subject::kernel:
      return ChangeKind::kernel;
    case Subject::argument:
      return ChangeKind::argument;
    case Subject::constant:
      return ChangeKind::constant;
    case Subject::result:
      return ChangeKind::result;
    default:
      return ChangeKind::configuration;
  }
}

// Another argument that points into the same allocation, in this run only.
std::optional<size_t> alias_only_in(const Half& half, const Half& other) {
  const auto shares = [](const Half& in, size_t argument) {
    const std::vector<types::Variable>& arguments = in.side.typed().arguments(in.launch.kernel);
    if (argument >= arguments.size()) return false;
    for (const run_file::Pointer& pointer : arguments[argument].pointers_in(in.launch.params())) {
      if (&pointer != in.pointer() && pointer.allocation == in.pointer()->allocation) return true;
    }
    return false;
  };
  for (size_t i = 0; i < half.side.typed().arguments(half.launch.kernel).size(); ++i) {
    if (shares(half, i) && !shares(other, i)) return i;
  }
  return std::nullopt;
}

// The ids on the two sides of the arrow are each run's own, and may even be equal.
std::string explain_buffer(const Half& a, const Half& b) {
  if (const auto alias = alias_only_in(b, a)) {
    return fmt::format("aliasing: the same buffer as argument {} in B, but not in A", *alias);
  }
  if (const auto alias = alias_only_in(a, b)) {
    return fmt::format("aliasing: the same buffer as argument {} in A, but not in B", *alias);
  }
  const Mismatch& mismatch = a.mismatch;
  if (mismatch.partner_in_b == kNoId && mismatch.partner_in_a == kNoId) return "another buffer";
  const bool a_had_one = mismatch.partner_in_b != kNoId;
  return fmt::format("another buffer: allocation {} of A is allocation {} of B",
                     a_had_one ? a.pointer()->allocation : mismatch.partner_in_a,
                     a_had_one ? mismatch.partner_in_b : b.pointer()->allocation);
}

}  // namespace

Change describe(const Side& a, const Side& b, Step step, const Mismatch& mismatch) {
  const bool is_variable =
      mismatch.subject == Subject::argument || mismatch.subject == Subject::constant;
  const bool is_indexed = is_variable || mismatch.subject == Subject::attribute;
  const auto half_of = [&](const Side& side, uint32_t launch, uint32_t index) {
    const bool absent = launch == kNoId || (is_indexed && index == kNoId);
    return absent ? std::nullopt : std::optional(Half{side, side.launch(launch), mismatch, index});
  };
  const std::optional<Half> in_a = half_of(a, step.a, mismatch.a);
  const std::optional<Half> in_b = half_of(b, step.b, mismatch.b);
  const bool sizes_differ =
      is_variable && in_a && in_b && in_a->variable().size != in_b->variable().size;
  Change change{.kind = kind_of(mismatch.subject, step)};
  if (in_b) std::tie(change.name, change.b) = name_and_value(*in_b, sizes_differ);
  if (in_a) std::tie(change.name, change.a) = name_and_value(*in_a, sizes_differ);
  if (in_a && in_b && mismatch.cause == Cause::buffer) change.note = explain_buffer(*in_a, *in_b);
  return change;
}

}  // namespace cudatap::diff
