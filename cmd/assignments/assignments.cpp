#include "cmd/assignments/assignments.h"

#include <fmt/core.h>

#include "cmd/assignments/change_text.h"
#include "cmd/assignments/value_writer.h"
#include "common/base/error.h"
#include "common/base/printable.h"
#include "common/base/trimmed.h"

namespace cudatap::assignments {
namespace {

std::span<std::byte> storage_of(const Place& place, ByteBuffer& params,
                                std::vector<replay::VariableValue>& constants) {
  const types::Variable& variable = *place.variable;
  if (place.symbol == nullptr) {
    if (uint64_t{variable.offset} + variable.size > params.size()) {
      throw Error("the launch's arguments were not recorded in full");
    }
    return std::span(params).subspan(variable.offset, variable.size);
  }
  const auto value = std::ranges::find(constants, place.symbol->name, &replay::VariableValue::name);
  if (value == constants.end() || value->bytes.size() != variable.size) {
    throw Error(
        fmt::format("the replay has no value of {} to change. Only a kernel that can read "
                    "constants has them saved",
                    place.name));
  }
  return value->bytes;
}

}  // namespace

std::string apply(const std::string& assignment, const types::TypedRun& typed,
                  const run_file::Launch& launch, ByteBuffer& params,
                  std::vector<replay::VariableValue>& constants) {
  try {
    const std::string_view text = assignment;
    const size_t equals = text.find('=');
    if (equals == std::string_view::npos) throw Error("give NAME=VALUE, as in cfg.dt=0.1");
    const Place place = find_place(trimmed(text.substr(0, equals)), typed, launch);
    const std::span<std::byte> storage = storage_of(place, params, constants);
    ValueWriter writer(typed, launch, place, storage);
    const types::Field written = writer.write(text.substr(equals + 1));
    const std::string change =
        describe_change(typed.run(), launch, place, written, storage, writer.bytes());
    std::ranges::copy(writer.bytes(), storage.begin());
    return printable(change);
  } catch (const Error& error) {
    throw Error(printable(fmt::format("--set '{}': {}", assignment, error.what())));
  }
}

}  // namespace cudatap::assignments
