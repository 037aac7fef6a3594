#include "cmd/other_code/other_code.h"

#include <fmt/format.h>

#include <map>
#include <set>
#include <unordered_set>

#include "cmd/chosen_kernel/architecture.h"
#include "cmd/chosen_kernel/binary_choice.h"
#include "cmd/chosen_kernel/name_choice.h"
#include "cmd/declarations/mangled.h"
#include "cmd/other_code/build_options.h"
#include "cmd/other_code/compilers.h"
#include "cmd/other_code/namesake.h"
#include "cmd/other_code/recompile.h"
#include "common/base/error.h"
#include "common/base/printable.h"
#include "common/cubin/cubin.h"
#include "common/cubin/module_code.h"

namespace cudatap::other_code {
namespace {

// What one fat binary has for the GPU. The driver takes the cubin, and else the PTX.
struct Offer {
  std::optional<FatbinEntry> cubin;
  std::optional<FatbinEntry> ptx;
  std::string member;
  std::vector<std::string> kernels;
};

std::string shown_name(const std::string& mangled) {
  return printable(declarations::readable_name(mangled));
}

std::vector<std::string> kernels_in(const FatbinEntry& entry) {
  const ByteBuffer bytes = unpack(entry);
  if (entry.kind == FatbinEntry::Kind::ptx) return read_ptx(as_text(bytes))->kernel_names();
  const Cubin cubin(bytes);
  std::vector<std::string> names;
  for (const uint32_t kernel : cubin.kernels()) names.emplace_back(cubin.elf().symbol(kernel).name);
  return names;
}

std::vector<Offer> offers_of(Binary& binary, unsigned sm) {
  std::map<uint64_t, std::pair<std::string, std::vector<FatbinEntry>>> containers;
  for (const auto* list : {&binary.cubins(), &binary.ptx()}) {
    for (const StoredCubin& stored : *list) {
      containers[stored.container].first = stored.member;
      containers[stored.container].second.push_back(stored.entry);
    }
  }
  std::vector<Offer> offers;
  for (const auto& [offset, container] : containers) {
    const auto best = [&entries = container.second, sm](FatbinEntry::Kind kind) {
      const std::vector<FatbinEntry> found = best_entries(entries, kind, sm);
      return found.empty() ? std::nullopt : std::optional(found.front());
    };
    Offer offer{best(FatbinEntry::Kind::cubin), best(FatbinEntry::Kind::ptx), container.first};
    if (!offer.cubin && !offer.ptx) continue;
    try {
      offer.kernels = kernels_in(offer.cubin ? *offer.cubin : *offer.ptx);
      offers.push_back(std::move(offer));
    } catch (const Error& error) {
      if (containers.size() == 1) {
        throw Error(fmt::format("{}: {}", binary.name(), printable(error.what())));
      }
      binary.note_damage(fmt::format("the fat binary at offset {:#x} of {}", offset, binary.name()),
                         error.what());
    }
  }
  return offers;
}

[[noreturn]] void refuse_architectures(const std::string& place,
                                       const std::vector<FatbinEntry>& entries, unsigned sm) {
  std::set<std::string> kinds;
  for (const FatbinEntry& entry : entries) {
    kinds.insert((entry.kind == FatbinEntry::Kind::ptx ? "PTX for " : "a cubin for ") +
                 architecture_name(entry.sm, entry.target));
  }
  throw Error(
      fmt::format("{} cannot run on this GPU, which is {}: it has only {}. Build it with "
                  "-arch={}",
                  place, architecture_name(sm), fmt::join(kinds, " and "), architecture_name(sm)));
}

// Another file of a program may be built for other GPUs than the rest.
void refuse_if_for_other_gpus(const Binary& binary, const Request& request, bool has_offers) {
  std::vector<FatbinEntry> entries;
  for (const auto* list : {&binary.cubins(), &binary.ptx()}) {
    for (const StoredCubin& stored : *list) {
      try {
        if (has_offers && namesakes(request.recorded_kernel, kernels_in(stored.entry)).empty()) {
          continue;
        }
        entries.push_back(stored.entry);
      } catch (const Error&) {
        // This search only improves a message.
      }
    }
  }
  const bool some_fit = !best_entries(entries, FatbinEntry::Kind::cubin, request.sm).empty() ||
                        !best_entries(entries, FatbinEntry::Kind::ptx, request.sm).empty();
  if (entries.empty() || some_fit) return;
  refuse_architectures(
      has_offers ? fmt::format("{} of {}", shown_name(request.recorded_kernel), binary.name())
                 : binary.name(),
      entries, request.sm);
}

// Empty if there is no namesake of the recorded kernel.
std::vector<std::string> names_meant(const Request& request, const std::vector<std::string>& names,
                                     const std::string& place) {
  if (!request.kernel) return namesakes(request.recorded_kernel, names);
  NameChoice choice(request.kernel);
  for (const std::string& name : names) choice.offer(name);
  return {choice.choose(place)};
}

[[noreturn]] void refuse_absent(const Request& request, const std::vector<std::string>& names,
                                const std::string& place) {
  if (names.empty()) {
    throw Error(place + " has no kernels" +
                (is_source(request.path) ? ". A template has code only where it is used, or "
                                           "instantiated explicitly"
                                         : ""));
  }
  throw Error(fmt::format(
      "{} has no kernel {}. Choose the one to run in its place with --kernel:{}", place,
      shown_name(request.recorded_kernel), list_of_kernels({names.begin(), names.end()})));
}

Code code_of(const Offer& offer, const std::string& name, const Request& request,
             const std::string& place) {
  Code code{.kernel = name};
  if (offer.ptx) code.ptx = unpack(*offer.ptx);
  if (offer.cubin) {
    code.cubin = unpack(*offer.cubin);
    if (request.compiler_options.empty() || !CubinElf(code.cubin).is_linked()) return code;
    return recompiled(with_ptx(std::move(code), place), request.sm, request.compiler_options);
  }
  const BuildOptions stored = parse_build_options(offer.ptx->options);
  code.cubin =
      compile_ptx(*code.ptx, request.sm, overridden(stored.known, request.compiler_options));
  if (!stored.unknown.empty()) {
    code.notes.push_back(printable(fmt::format(
        "its PTX asks for {}, which ptxas is not given unless you name it with --compiler-option",
        fmt::join(stored.unknown, " "))));
  }
  return code;
}

Code from_binary(const Request& request) {
  Binary binary = Binary::open_with_ptx(request.path);
  const std::vector<Offer> offers = offers_of(binary, request.sm);
  if (offers.empty()) refuse_if_for_other_gpus(binary, request, false);
  std::vector<std::string> names;
  for (const Offer& offer : offers)
    names.insert(names.end(), offer.kernels.begin(), offer.kernels.end());
  const std::vector<std::string> meant = names_meant(request, names, binary.name());
  if (meant.empty()) {
    refuse_if_for_other_gpus(binary, request, true);
    refuse_absent(request, names, binary.name());
  }

  // Each file that uses a template has a copy, and each may have a static kernel of that name.
  std::unordered_set<Hash> versions;
  std::optional<Code> chosen;
  std::string list;
  for (const Offer& offer : offers) {
    for (const std::string& name : meant) {
      if (std::ranges::count(offer.kernels, name) == 0) continue;
      Code code = code_of(offer, name, request, binary.name());
      if (!versions.insert(kernel_fingerprint(code.cubin, name)).second) continue;
      list += "\n  " + printable(name);
      if (!offer.member.empty()) list += ", in " + printable(offer.member);
      if (!offer.cubin && !binary.is_ptx() && request.compiler_options.empty()) {
        code.notes.push_back(fmt::format(
            "{} has no cubin of this kernel for {}, so ptxas compiled its PTX. In the program the "
            "driver does that, and may make other code",
            binary.name(), architecture_name(request.sm)));
      }
      chosen = std::move(code);
    }
  }
  if (versions.size() > 1) {
    throw Error(fmt::format(
        "{} has {} different kernels named {}. Give the object file or the .cu file of the one you "
        "mean{}:{}",
        binary.name(), versions.size(), shown_name(meant.front()),
        meant.size() > 1 ? ", or its mangled name with --kernel" : "", list));
  }
  return std::move(chosen).value();
}

Code from_source(const Request& request) {
  const std::string place = printable(request.path);
  if (!version_of(request.path)) throw Error(place + " is not there, or not a regular file");
  const FatbinEntry::Target target =
      request.is_arch_specific ? FatbinEntry::Target::architecture : FatbinEntry::Target::plain;
  Code code{compile_source(request.path, architecture_name(request.sm, target),
                           request.compiler_options)};
  const FatbinEntry entry = entry_of_cubin(code.cubin);
  if (best_entries({entry}, FatbinEntry::Kind::cubin, request.sm).empty()) {
    refuse_architectures(place, {entry}, request.sm);
  }
  const std::vector<std::string> names = kernels_in(entry);
  const std::vector<std::string> meant = names_meant(request, names, place);
  if (meant.size() != 1) refuse_absent(request, names, place);
  code.kernel = meant.front();
  return code;
}

}  // namespace

Code load(const Request& request) {
  Code code = is_source(request.path) ? from_source(request) : from_binary(request);
  if (!CubinElf(code.cubin).is_linked()) {
    throw Error(printable(request.path) +
                " has relocatable code, from -rdc or -dc, which cannot run before its device link: "
                "give the linked program or library");
  }
  return code;
}

bool is_arch_specific(Bytes cubin) {
  return entry_of_cubin(cubin).target == FatbinEntry::Target::architecture;
}

}  // namespace cudatap::other_code
