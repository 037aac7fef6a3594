cudatap_library(cmd_render
  SOURCES brief.cpp ci_reports.cpp diff_text.cpp json.cpp launch_text.cpp output.cpp page.cpp
    run_text.cpp short_names.cpp variable_rows.cpp
  PUBLIC cmd_diff
  PRIVATE cmd_log fmt::fmt nlohmann_json::nlohmann_json)
