#include "cmd/probe_plan/kernel_names.h"

#include <fmt/format.h>

#include <algorithm>
#include <bitset>
#include <charconv>
#include <numeric>

#include "cmd/bank_layout/bank_section.h"
#include "cmd/banks/driver_fields.h"
#include "cmd/banks/spelling.h"
#include "cmd/declarations/mangled.h"
#include "cmd/expressions/refusal.h"
#include "cmd/expressions/type_traits.h"
#include "cmd/wording/counts.h"
#include "common/cubin/sass.h"
#include "common/cubin/symbol_names.h"

namespace cudatap::probe_plan {
namespace {

using computation::Coordinate;
using computation::RegisterFile;
using expressions::Piece;
using expressions::Refusal;
using expressions::Value;

constexpr uint32_t kThreadsInWarp = 32;
constexpr uint32_t kRegistersInFile = 256;

Value value_in_bank(const types::Variable& variable, uint8_t bank) {
  if (!variable.bank_offset) throw Refusal("its place in the constant bank is not known");
  return {variable.type, expressions::start_of(Piece{.size = variable.size,
                                                     .home = Piece::Home::bank,
                                                     .start = *variable.bank_offset,
                                                     .bank = bank})};
}

// `seen` bounds the walk, since types share their parts.
run::TypeRef part_named(const run::TypeRef& type, const std::string& name,
                        std::set<const run::Type*>& seen) {
  if (!type || !seen.insert(type.get()).second) return nullptr;
  if (type->name == name && type->kind != run::TypeKind::opaque) return type;
  for (const run::Member& member : type->members) {
    if (run::TypeRef found = part_named(member.type, name, seen)) return found;
  }
  return part_named(type->element, name, seen);
}

}  // namespace

std::optional<uint32_t> number_after(std::string_view prefix, std::string_view name) {
  if (!name.starts_with(prefix)) return std::nullopt;
  uint32_t number = 0;
  const auto [end, failure] = std::from_chars(name.begin() + prefix.size(), name.end(), number);
  return failure == std::errc() && end == name.end() ? std::optional(number) : std::nullopt;
}

KernelNames::KernelNames(const Subject& subject, expressions::Trees& trees)
    : subject_(subject), trees_(trees) {}

const Cubin& KernelNames::cubin() {
  return cubin_ ? *cubin_ : cubin_.emplace(subject_.cubin);
}

expressions::NodeRef KernelNames::dimension(std::string_view field, uint32_t axis) {
  for (const banks::DriverField& each : banks::driver_fields(subject_.code.sm)) {
    if (each.name != field) continue;
    return trees_.make({.operation = computation::Operation::constant,
                        .bits = each.offset + 4 * axis,
                        .bank = kParameterBank,
                        .size = 4});
  }
  throw Refusal(fmt::format("where sm_{} keeps {} is not known", subject_.code.sm, field));
}

expressions::NodeRef KernelNames::coordinate(Coordinate first, uint32_t axis) {
  return trees_.make({.operation = computation::Operation::coordinate,
                      .coordinate = static_cast<Coordinate>(static_cast<uint32_t>(first) + axis)});
}

expressions::NodeRef KernelNames::warp() {
  using computation::Operation;
  expressions::NodeRef thread = coordinate(Coordinate::thread_x, 2);
  for (const uint32_t axis : {1, 0}) {
    thread = trees_.apply(Operation::add,
                          trees_.apply(Operation::multiply, thread, dimension("blockDim", axis)),
                          coordinate(Coordinate::thread_x, axis));
  }
  return trees_.apply(Operation::divide, thread, kThreadsInWarp);
}

std::optional<Value> KernelNames::cuda_variable(const std::string& name) {
  if (name == "warpSize") {
    return expressions::value_from(trees_.number(kThreadsInWarp, computation::Scalar::s32));
  }
  const bool is_index = name == "threadIdx" || name == "blockIdx";
  if (!is_index && name != "blockDim" && name != "gridDim") return std::nullopt;
  const run::TypeRef type = expressions::built_in_type(is_index ? "uint3" : "dim3");
  const Coordinate first = name == "threadIdx" ? Coordinate::thread_x : Coordinate::block_x;
  expressions::Object object{type->size};
  for (const uint32_t axis : {0, 1, 2}) {
    object.pieces.push_back({.offset = 4 * axis,
                             .size = 4,
                             .node = is_index ? coordinate(first, axis) : dimension(name, axis)});
  }
  return Value{type, expressions::start_of(std::move(object))};
}

std::optional<Value> KernelNames::argument(const std::string& name) {
  for (const types::Variable& each : subject_.typed.arguments(subject_.kernel)) {
    if (each.name == name) return value_in_bank(each, kParameterBank);
  }
  return std::nullopt;
}

std::string KernelNames::position_of(const std::string& name) const {
  const std::vector<types::Variable>& arguments = subject_.typed.arguments(subject_.kernel);
  const auto found = std::ranges::find(arguments, name, &types::Variable::name);
  return found == arguments.end() ? "" : fmt::format("arg{}", found - arguments.begin());
}

std::string KernelNames::ModuleVariable::full_name() const {
  return (spellings[0].find("::") == std::string::npos ? "::" : "") + spellings[0];
}

const std::vector<KernelNames::ModuleVariable>& KernelNames::module_variables() {
  if (module_variables_) return *module_variables_;
  std::vector<ModuleVariable> all;
  const run_file::Run& run = subject_.typed.run();
  const run::Id module = run.kernels[subject_.kernel].module;
  const std::vector<types::Variable>& constants = subject_.typed.constants(module);
  all.reserve(constants.size() + cubin().globals().size());
  for (size_t i = 0; i < constants.size(); ++i) {
    all.push_back({banks::spellings_of(constants[i].name, run.modules[module].constants[i].name),
                   nullptr, &constants[i]});
  }
  for (const uint32_t index : cubin().globals()) {
    const Symbol& symbol = cubin().elf().symbol(index);
    if (is_compiler_made(symbol.name)) continue;
    const std::string mangled(symbol.name);
    all.push_back({banks::spellings_of(declarations::readable_name(mangled), mangled), &symbol});
  }
  return module_variables_.emplace(std::move(all));
}

Value KernelNames::device_variable(const Symbol& symbol) {
  const std::string name(symbol.name);
  const auto address = subject_.addresses.find(name);
  if (address == subject_.addresses.end()) throw Refusal("the driver did not tell its address");
  // Of a larger one, only the start matters: memory has no bounds here.
  const auto size = static_cast<uint32_t>(std::min<uint64_t>(symbol.size, UINT32_MAX));
  run::TypeRef& type = variable_types_[name];
  if (!type && subject_.variable_type) type = subject_.variable_type(name, size);
  if (!type) type = expressions::opaque_type(size);
  return {type, expressions::start_of(Piece{
                    .size = size,
                    .home = Piece::Home::memory,
                    .node = trees_.number(address->second, computation::Scalar::u64),
                    .alignment = static_cast<uint32_t>(std::gcd(address->second, uint64_t{8})),
                    .space = computation::Space::global})};
}

std::vector<const KernelNames::ModuleVariable*> KernelNames::variables_called(
    const std::string& name) {
  std::vector<const ModuleVariable*> fitting;
  for (const ModuleVariable& each : module_variables()) {
    if (std::ranges::count(each.spellings, name) != 0 || name == "::" + each.spellings[0]) {
      fitting.push_back(&each);
    }
  }
  return fitting;
}

std::string KernelNames::full_name_of(const std::string& name) {
  const std::vector<const ModuleVariable*> fitting = variables_called(name);
  return fitting.empty() ? "" : fitting[0]->full_name();
}

std::optional<Value> KernelNames::module_variable(const std::string& name) {
  const std::vector<const ModuleVariable*> fitting = variables_called(name);
  if (fitting.empty()) return std::nullopt;
  if (fitting.size() > 1) {
    const auto telling = [&](size_t i) {
      const std::string& readable = fitting[i]->spellings[0];
      // A function's static variable, or one that only its file sees, can be typed only mangled.
      const bool is_plain = readable.find_first_of("(<") == std::string::npos &&
                            readable != fitting[1 - i]->spellings[0];
      if (!is_plain) return fitting[i]->spellings.back();
      return readable == name ? "::" + readable : readable;
    };
    throw Refusal(fmt::format("{} variables are called `{}`; name one as `{}` or `{}`",
                              fitting.size(), name, telling(0), telling(1)));
  }
  const ModuleVariable& found = *fitting[0];
  return found.constant != nullptr ? value_in_bank(*found.constant, kVariableBank)
                                   : device_variable(*found.symbol);
}

// Only those that the kernel uses: any other may be the patch's own, or not exist.
const expressions::Cursor& KernelNames::register_file(RegisterFile file) {
  const auto [entry, is_new] = register_files_.try_emplace(file);
  if (!is_new) return entry->second;
  std::bitset<2 * kRegistersInFile> is_used;
  for (const decoding::Routine& routine : subject_.code.routines) {
    for (const decoding::Decoded& instruction : routine.instructions) {
      for (const auto* list : {&instruction.reads, &instruction.writes}) {
        for (const decoding::Registers& each : *list) {
          for (uint32_t i = 0; each.file == file && i < each.count; ++i)
            is_used.set(each.first + i);
        }
      }
    }
  }
  expressions::Object object{4 * kRegistersInFile, {}, "the kernel does not use such a register"};
  for (uint32_t number = 0; number < kRegistersInFile; ++number) {
    if (!is_used[number]) continue;
    const auto value = computation::value_of({file, static_cast<uint8_t>(number)});
    object.pieces.push_back({.offset = 4 * number, .size = 4, .node = trees_.adopt(value)});
  }
  return entry->second = expressions::start_of(std::move(object));
}

std::optional<Value> KernelNames::register_value(const std::string& name) {
  for (const auto& [prefix, file] : {std::pair{"R", RegisterFile::general},
                                     {"UR", RegisterFile::uniform},
                                     {"P", RegisterFile::predicate},
                                     {"UP", RegisterFile::uniform_predicate}}) {
    const std::optional<uint32_t> number = number_after(prefix, name);
    if (!number) continue;
    expressions::Cursor place = register_file(file);
    place.at = int64_t{4} * *number;
    const auto piece = std::ranges::find(place.object->pieces, place.at, &Piece::offset);
    if (piece == place.object->pieces.end()) {
      throw Refusal(fmt::format("the kernel does not use {}", name));
    }
    return file >= RegisterFile::predicate ? expressions::truth_value(piece->node)
                                           : Value{expressions::opaque_type(4), place};
  }
  return std::nullopt;
}

std::optional<Value> KernelNames::machine_value(const std::string& name) {
  if (name == "lane") return expressions::value_from(coordinate(Coordinate::lane, 0));
  if (name == "warp") return expressions::value_from(warp());
  if (const std::optional<uint32_t> index = number_after("arg", name)) {
    const std::vector<types::Variable>& arguments = subject_.typed.arguments(subject_.kernel);
    if (*index < arguments.size()) return value_in_bank(arguments[*index], kParameterBank);
    throw Refusal(fmt::format("the kernel has {}, and the first is `arg0`",
                              count_of(arguments.size(), "argument")));
  }
  return register_value(name);
}

expressions::Cursor KernelNames::bank(int64_t number) {
  const CubinElf& elf = cubin().elf();
  const std::vector<uint32_t>& own = elf.attached_to(subject_.code.routines[0].section);
  std::set<uint32_t> numbers;
  for (uint32_t index = 0; index < elf.sections().size(); ++index) {
    const Section& section = elf.section(index);
    const std::optional<uint32_t> bank = bank_number(section);
    // Banks 0 and 2 have a section for each kernel.
    const bool is_shared = section.name.find('.', sizeof ".nv") == std::string_view::npos;
    if (!bank || (!is_shared && std::ranges::count(own, index) == 0)) continue;
    numbers.insert(*bank);
    if (*bank != number) continue;
    const auto size = static_cast<uint32_t>(std::min((section.size + 3) / 4 * 4, kBankSize));
    return expressions::start_of(
        Piece{.size = size, .home = Piece::Home::bank, .bank = static_cast<uint8_t>(*bank)});
  }
  throw Refusal(
      fmt::format("the kernel has no bank {}; its banks are {}", number, fmt::join(numbers, ", ")));
}

bool KernelNames::has(const std::string& name) {
  return !position_of(name).empty() || !variables_called(name).empty();
}

std::vector<std::string> KernelNames::all_names() {
  std::vector<std::string> names = {"threadIdx", "blockIdx", "blockDim", "gridDim",
                                    "warpSize",  "lane",     "warp"};
  const std::vector<types::Variable>& arguments = subject_.typed.arguments(subject_.kernel);
  for (size_t i = 0; i < arguments.size(); ++i) {
    names.push_back(arguments[i].name.empty() ? fmt::format("arg{}", i) : arguments[i].name);
  }
  for (const ModuleVariable& each : module_variables()) names.push_back(each.spellings[0]);
  return names;
}

run::TypeRef KernelNames::type_named(const std::string& name) {
  const auto [entry, is_new] = named_types_.try_emplace(name);
  if (is_new && !name.empty() && name != "void") entry->second = find_type(name);
  return entry->second;
}

run::TypeRef KernelNames::find_type(const std::string& name) const {
  if (run::TypeRef type = subject_.type_named ? subject_.type_named(name) : nullptr) return type;
  const run::Id module = subject_.typed.run().kernels[subject_.kernel].module;
  std::set<const run::Type*> seen;
  for (const auto* variables :
       {&subject_.typed.arguments(subject_.kernel), &subject_.typed.constants(module)}) {
    for (const types::Variable& variable : *variables) {
      if (run::TypeRef found = part_named(variable.type, name, seen)) return found;
    }
  }
  return nullptr;
}

}  // namespace cudatap::probe_plan
