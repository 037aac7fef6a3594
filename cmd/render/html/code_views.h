// The bank map and the annotated SASS of one kernel's launches, as `bank` and `sass` print them.
#pragma once

#include <map>
#include <optional>

#include "cmd/banks/bank_map.h"
#include "cmd/render/html/shown_run.h"
#include "cmd/render/html/store.h"
#include "cmd/sass/disassembly.h"

namespace cudatap::render::html {

struct CodeView {
  // Sheets. Where there is no map or no listing, they tell why.
  Piece banks = 0;
  Piece sass_heading = 0;
  Piece listing = 0;
  // A list of [index of an instruction in the listing, its margin].
  Piece margins = 0;
};

class CodeViews {
 public:
  CodeViews(const ShownRun& shown, Store& store);

  // Call it before each kernel's launches. Once they have taken `rows`, only notable ones are
  // added.
  void start_kernel(bool is_notable, uint64_t rows);
  // `arguments` stands for all that the launch's arguments are made of.
  CodeView add(const run_file::Launch& launch, const Hash& arguments);
  // By this kernel's launches.
  uint64_t rows_taken() const { return rows_taken_; }

 private:
  struct Listing {
    std::optional<sass::Disassembly> code;
    // Without `code`, it tells why.
    Piece sheet = 0;
  };

  const Listing& listing_for(const run::Kernel& kernel, const banks::BankMap* map);
  Hash key_of(const run_file::Launch& launch, const Hash& arguments) const;
  CodeView make(const run_file::Launch& launch);
  Piece add_margins(const sass::Disassembly& code, const banks::BankMap& map);
  Piece add_left_out(std::string_view verb, const run_file::Launch& launch, std::string_view why);

  const ShownRun& shown_;
  const run_file::Run& run_;
  Store& store_;
  const Piece nothing_;
  // For each `__device__` variable, the first launch that can know its address. Sorted.
  std::vector<uint64_t> variables_known_from_;
  // By the cubin's hash and the kernel's name, since each process has its own record of a kernel.
  std::map<std::pair<std::string, std::string>, Listing> listings_;

  bool wants_sass_ = false;
  uint64_t rows_allowed_ = 0;
  uint64_t rows_taken_ = 0;
  std::unordered_map<Hash, CodeView> known_;
};

}  // namespace cudatap::render::html
