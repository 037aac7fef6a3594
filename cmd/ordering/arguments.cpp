#include "cmd/ordering/arguments.h"

#include <cctype>

#include "cmd/run_file/byte_use.h"
#include "cmd/run_file/contents.h"
#include "cmd/types/field.h"

namespace cudatap::ordering {
namespace {

using run_file::kAddressSize;
using run_file::Pointer;
using Mode = ArgumentUse::Mode;

// Whether what a pointer of this name points to has the qualifier: "const T*", "T* const*".
bool pointee_has(std::string_view name, std::string_view qualifier) {
  const size_t star = name.find_last_of("*&");
  if (star == std::string_view::npos) return false;
  const auto is_in_word = [name](size_t at) {
    return at < name.size() &&
           (std::isalnum(static_cast<unsigned char>(name[at])) != 0 || name[at] == '_');
  };
  int depth = 0;
  for (size_t at = star; at-- > 0;) {
    depth += name[at] == '>' ? 1 : name[at] == '<' ? -1 : 0;
    if (depth != 0) continue;
    if (name[at] == '*') break;
    if (name.substr(at).starts_with(qualifier) && !is_in_word(at - 1) &&
        !is_in_word(at + qualifier.size())) {
      return true;
    }
  }
  return false;
}

struct PointerWord {
  const types::Variable* argument = nullptr;
  // Empty where the word has no pointer type.
  std::string_view type;
};

PointerWord pointer_word(const std::vector<types::Variable>& arguments, uint32_t at) {
  const auto after = std::ranges::upper_bound(arguments, at, {}, &types::Variable::offset);
  const types::Variable& argument = after == arguments.begin() ? *after : *(after - 1);
  const auto scalar = types::scalar_with_bit(argument, uint64_t{at - argument.offset} * 8);
  const bool is_pointer =
      scalar && scalar->type != nullptr && scalar->type->kind == run::TypeKind::pointer;
  return {&argument, is_pointer ? std::string_view(scalar->type->name) : ""};
}

// Empty without --hash, and where the hash cannot tell this pointer's buffer from another.
std::optional<bool> has_changed(const run_file::Run& run, const run_file::Launch& launch,
                                const Pointer& pointer) {
  if (!run.contents) return std::nullopt;
  const run_file::Bank bank = launch.params();
  const run_file::BufferUse* use =
      find_use(run.contents->of_launch(launch.n), pointer.allocation,
               run.offset_in(pointer.allocation, bank.word_at(pointer.at)));
  if (use == nullptr || use->skipped != Skip::none || use->is_unfinished) return std::nullopt;
  const auto is_another_in_it = [&](const Pointer& other) {
    return other.allocation == pointer.allocation &&
           bank.word_at(other.at) != bank.word_at(pointer.at);
  };
  if (use->is_changed() && std::ranges::any_of(bank.pointers, is_another_in_it))
    return std::nullopt;
  return use->is_changed();
}

bool is_read_by_name(const run::Kernel& kernel, const types::Variable& argument, uint32_t at) {
  if (!kernel.banks || !kernel.banks->parameter_reads) return false;
  const run_file::VariableUse use{&*kernel.banks->parameter_reads,
                                  {argument.offset, argument.size}};
  return use.of(at - argument.offset).way == run_file::ByteUse::Way::direct;
}

}  // namespace

ArgumentUse use_of_argument(const types::TypedRun& typed, const run_file::Launch& launch,
                            uint32_t at) {
  const run_file::Run& run = typed.run();
  const std::vector<types::Variable>& arguments = typed.arguments(launch.kernel);
  const run_file::Bank bank = launch.params();
  const Pointer& pointer = *bank.pointer_at(at);
  const PointerWord word = pointer_word(arguments, at);
  ArgumentUse use{.argument = static_cast<uint32_t>(word.argument - arguments.data())};
  use.is_shared =
      pointee_has(word.type, "volatile") || word.type.find("atomic") != std::string_view::npos;
  use.is_doubtful = word.type.empty() && word.argument->size > kAddressSize &&
                    !is_read_by_name(run.kernels[launch.kernel], *word.argument, at);

  size_t others = 0;
  size_t writable_others = 0;
  for (const Pointer& other : bank.pointers) {
    if (other.at == at || other.unread != 0) continue;
    const std::string_view type = pointer_word(arguments, other.at).type;
    ++others;
    if (!pointee_has(type, "const")) ++writable_others;
    use.is_doubtful |=
        other.at + kAddressSize == at && other.allocation == pointer.end_of && type == word.type;
  }

  if (pointee_has(word.type, "const")) {
    use.mode = Mode::reads;
    return use;
  }
  const std::optional<bool> changed = has_changed(run, launch, pointer);
  if (changed == true) {
    use.reason = "--hash saw the launch change the buffer";
  } else if (writable_others == 0) {
    use.reason = others == 0 ? "it is the kernel's only pointer, and not one to const"
                             : "it is the kernel's only pointer that is not to const";
  } else if (!word.type.empty() && word.argument->size == kAddressSize &&
             writable_others < others) {
    use.reason = "it is no pointer to const, and the kernel declares its inputs so";
  } else {
    use.mode = changed ? Mode::reads : Mode::unknown;
    return use;
  }
  use.mode = Mode::writes;
  return use;
}

}  // namespace cudatap::ordering
