#include "cmd/debug_info/symboliser.h"

#include "cmd/debug_info/code_lines.h"
#include "cmd/debug_info/symbol_table.h"
#include "common/base/error.h"

namespace cudatap::debug_info {
namespace {

constexpr const char* kChangedSinceLoad = "it changed after the program had loaded it";

}  // namespace

struct Symboliser::Contents {
  explicit Contents(const std::string& path) : program(path) {}

  HostElf program;
  std::optional<HostElf> debug_file;
  std::optional<SymbolTable> symbols;
  std::optional<CodeLines> lines;
};

Symboliser::Symboliser(const std::string& path, const FileVersion& version,
                       std::string debug_folder)
    : version_(version), debug_folder_(std::move(debug_folder)) {
  try {
    if (version_of(path) != version) throw Error(kChangedSinceLoad);
    contents_ = std::make_unique<Contents>(path);
  } catch (const Error& failure) {
    trouble_ = failure.what();
  }
}

Symboliser::~Symboliser() = default;

// A linker makes a new file, but cp writes over the one that is mapped here.
void Symboliser::check_version() {
  if (!contents_ || contents_->program.version() == version_) return;
  contents_.reset();
  trouble_ = kChangedSinceLoad;
}

void Symboliser::read() {
  Contents& contents = *contents_;
  contents.symbols.emplace(contents.program);
  if (contents.program.has_dwarf()) {
    contents.lines.emplace(contents.program.handle());
  } else if (std::optional<HostElf> found = contents.program.debug_file(debug_folder_)) {
    const HostElf& debug_file = contents.debug_file.emplace(std::move(*found));
    contents.symbols.emplace(debug_file);
    contents.lines.emplace(debug_file.handle());
  }
}

std::vector<CodePlace> Symboliser::places_at(uint64_t address) {
  check_version();
  if (!contents_) return {{}};
  std::vector<CodePlace> places;
  try {
    if (!contents_->symbols) read();
    if (contents_->lines) places = contents_->lines->places_at(address);
  } catch (const Error& failure) {
    trouble_ = failure.what();
    contents_->lines.reset();
  }
  if (places.empty()) places.emplace_back();
  // DWARF gives a static function neither its namespace nor its parameters.
  const std::string_view symbol = contents_->symbols->function_at(address);
  if (!symbol.empty() && !places.back().function.starts_with("_Z")) places.back().function = symbol;
  return places;
}

}  // namespace cudatap::debug_info
