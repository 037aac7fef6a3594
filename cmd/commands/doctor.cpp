#include "cmd/commands/doctor.h"

#include "cmd/doctor/doctor.h"
#include "cmd/launch/brood.h"
#include "cmd/launch/environment.h"
#include "cmd/render/doctor/doctor_view.h"
#include "cmd/render/output.h"
#include "cmd/render/page.h"

namespace cudatap {

int doctor_command(const DoctorArguments& arguments) {
  guard_standard_descriptors();
  const bool colour = render::wants_colour();
  render::Output output;
  const auto print = [&output](const std::string& text) {
    output.write(text);
    output.flush();
  };
  try {
    const doctor::Report report =
        doctor::examine(std::chrono::nanoseconds(arguments.timeout), [&](const auto& check) {
          if (!arguments.json) print(render::doctor_check_text(check, colour));
        });
    print(arguments.json ? render::doctor_json(report)
                         : render::doctor_summary_text(report, colour));
    if (report.verdict == doctor::Verdict::cannot_tell) return 2;
    return report.verdict == doctor::Verdict::works ? 0 : 1;
  } catch (const Interrupted& interrupted) {
    return 128 + interrupted.signal;
  }
}

}  // namespace cudatap
