#include "cmd/render/memory/memory_view.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <cmath>

#include "cmd/render/json_text.h"
#include "cmd/render/output.h"
#include "cmd/types/scalar.h"
#include "cmd/wording/counts.h"
#include "common/base/hex.h"
#include "common/base/printable.h"

namespace cudatap::render {
namespace {

constexpr uint64_t kLinesShown = 32;

// A scalar may lie in two parts.
class Scalars {
 public:
  explicit Scalars(const std::vector<Bytes>& parts) : part_(parts.begin()) {}

  Bytes next(size_t size) {
    joined_.clear();
    while (joined_.size() < size) {
      if (rest_.empty()) rest_ = *part_++;
      const Bytes piece = rest_.first(std::min(rest_.size(), size - joined_.size()));
      joined_.insert(joined_.end(), piece.begin(), piece.end());
      rest_ = rest_.subspan(piece.size());
    }
    return joined_;
  }

 private:
  std::vector<Bytes>::const_iterator part_;
  Bytes rest_;
  ByteBuffer joined_;
};

// As in the records of probes: what a reader with doubles would not keep is a string.
std::string scalar_json(const run::Type& type, Bytes bytes) {
  constexpr size_t kExactDigits = 15;
  using run::TypeKind;
  if (const std::optional<double> real = types::real_value(type.kind, bytes)) {
    // Some readers take -0 for an integer, which has no sign.
    if (*real == 0 && std::signbit(*real)) return "-0.0";
    return std::isfinite(*real) ? fmt::format("{}", *real)
           : std::isnan(*real)  ? "\"nan\""
           : *real < 0          ? "\"-inf\""
                                : "\"inf\"";
  }
  const TypeKind kind = type.kind == TypeKind::character ? TypeKind::signed_integer
                        : type.kind == TypeKind::boolean ? TypeKind::unsigned_integer
                                                         : type.kind;
  const std::string text = types::format_scalar(kind, bytes);
  return kind == TypeKind::pointer || text.size() > kExactDigits ? '"' + text + '"' : text;
}

}  // namespace

void print_memory(const MemoryView& view, bool in_full) {
  const auto& elements = view.elements;
  const uint64_t count = view.size / (elements ? elements->size() : 1);
  const uint64_t in_line =
      !elements ? 16
                : std::max<uint64_t>(1, (elements->scalar->size > 4 ? 4 : 8) / elements->width);
  const uint64_t shown = in_full ? count : std::min(count, kLinesShown * in_line);
  Output output;
  output.write(
      printable(fmt::format(
          "{} {}: {} at {:#x}{}", view.target.name, view.moment,
          elements ? fmt::format("{} x {}{}", grouped(count), elements->scalar->name,
                                 elements->width > 1 ? fmt::format("[{}]", elements->width) : "")
                   : count_of(count, "byte"),
          view.address,
          view.target.allocation ? fmt::format(", in allocation {}", *view.target.allocation)
                                 : "")) +
      '\n');
  const size_t index_width = std::to_string(view.first + shown).size() + 2;
  Scalars scalars(view.parts);
  for (uint64_t i = 0; i < shown && !output.closed(); ++i) {
    if (i % in_line == 0)
      output.write(fmt::format("  {:>{}} ", fmt::format("[{}]", view.first + i), index_width));
    if (!elements) output.write(' ' + to_hex(scalars.next(1)));
    for (uint32_t k = 0; elements && k < elements->width; ++k) {
      output.write(
          (k == 0 ? "  " : ",") +
          types::format_scalar(elements->scalar->kind, scalars.next(elements->scalar->size)));
    }
    if ((i + 1) % in_line == 0 || i + 1 == shown) output.write("\n");
  }
  if (shown < count)
    output.write(grouped(count - shown) + " more; --skip and --count choose, and -o writes all\n");
  if (!elements) output.write("the type is not known; --type names one\n");
  output.flush();
}

void print_memory_json(const MemoryView& view) {
  nlohmann::ordered_json head = {{"name", view.target.name},
                                 {"allocation", nullptr},
                                 {"address", fmt::format("{:#x}", view.address)},
                                 {"size", view.size},
                                 {"first", view.first}};
  if (view.target.allocation) head["allocation"] = *view.target.allocation;
  if (view.elements) {
    head["kind"] = name_of(view.elements->scalar->kind);
    head["scalar_size"] = view.elements->scalar->size;
    head["width"] = view.elements->width;
  }
  std::string text = json_text(head);
  text.erase(text.rfind('}'));
  Output output;
  output.write(text + R"(,"bytes":")");
  for (const Bytes part : view.parts) output.write(to_hex(part));
  output.write("\"");
  if (view.elements) {
    const run::Type& scalar = *view.elements->scalar;
    Scalars scalars(view.parts);
    output.write(R"(,"values":[)");
    for (uint64_t i = 0; i < view.size / scalar.size && !output.closed(); ++i) {
      output.write((i == 0 ? "" : ",") + scalar_json(scalar, scalars.next(scalar.size)));
    }
    output.write("]");
  }
  output.write("}\n");
  output.flush();
}

}  // namespace cudatap::render
