// The smaller languages of options. The first byte says what follows:
//   a  an --at      o  the options of ptxas, as a binary notes them      s  a --set
#include "cmd/assignments/assignments.h"
#include "cmd/other_code/build_options.h"
#include "cmd/probe_plan/where_syntax.h"
#include "sample_run.h"
#include "targets.h"

namespace cudatap::fuzz {
namespace {

bool assign(const std::string& text) {
  static const run_file::Run run = sample_run(0);
  static const types::TypedRun typed(run);
  const Bytes recorded = run.launches[0].params().bytes;
  const ByteBuffer old_params(recorded.begin(), recorded.end());
  const ByteBuffer old_constant(sample_type()->size);
  ByteBuffer params = old_params;
  std::vector<replay::VariableValue> constants{{"c", old_constant}};
  const bool is_taken =
      succeeds([&] { assignments::apply(text, typed, run.launches[0], params, constants); });
  require(params.size() == old_params.size() && constants[0].bytes.size() == old_constant.size(),
          "a variable keeps its size");
  require(is_taken || (params == old_params && constants[0].bytes == old_constant),
          "a refusal changes nothing");
  return is_taken;
}

bool read_build_options(const std::string& text) {
  const other_code::BuildOptions options = other_code::parse_build_options(text);
  for (const std::string& option : options.known) {
    require(option.starts_with('-') && option.find_first_of("/ \n") == std::string::npos,
            "an option for ptxas names no file");
  }
  other_code::overridden(options.known, options.unknown);
  return !options.known.empty();
}

}  // namespace

bool fuzz_options(Bytes input) {
  if (input.empty()) return false;
  const std::string text(as_text(input).substr(1));
  if (as_text(input).front() == 'o') return read_build_options(text);
  if (as_text(input).front() != 'a') return assign(text);
  return succeeds([&text] {
    const probe_plan::Where where = probe_plan::parse_where(text);
    require(where.first <= where.last, "a range starts before it ends");
  });
}

}  // namespace cudatap::fuzz
