#include "cmd/commands/show.h"

#include "cmd/commands/signatures.h"
#include "cmd/render/launch_json.h"
#include "cmd/render/launch_text.h"
#include "cmd/render/output.h"
#include "cmd/render/run_text.h"
#include "cmd/run_file/selection.h"
#include "cmd/run_reader/reader.h"

namespace cudatap {

int show_command(const ShowArguments& arguments) {
  const run_file::Selection selection(arguments.kernel, arguments.launch);
  declarations::Signatures signatures(arguments.signatures);
  const run_file::Run run = run_file::read_run(arguments.run);
  const std::vector<const run_file::Launch*> launches = selection.launches_of(run);
  const types::TypedRun typed(run, &signatures);
  warn_of_idle_signatures(signatures, {&typed});
  render::Output output;
  render::Page page(render::wants_colour());
  if (arguments.json) {
    for (size_t i = 0; i < launches.size() && !output.closed(); ++i) {
      output.write(render::launch_json(typed, *launches[i]));
    }
  } else if (arguments.launch) {
    render::add_launch(typed, *launches.front(), page);
  } else {
    render::add_summary(run, page);
    const render::LaunchTable table(typed, launches);
    if (!launches.empty()) {
      page.line();
      table.add_heading(page);
    } else if (!run.launches.empty()) {
      page.line();
      page.line("no launched kernel matches '" + arguments.kernel.value_or("") + "'");
    }
    for (size_t i = 0; i < launches.size() && !output.closed(); ++i) {
      table.add_row(*launches[i], page);
      output.write(page.take());
    }
  }
  output.write(page.take());
  output.flush();
  return 0;
}

}  // namespace cudatap
