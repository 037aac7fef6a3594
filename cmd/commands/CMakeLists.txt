cudatap_library(cmd_commands PUBLIC cmd_chosen_kernel cmd_probe_plan cmd_records cmd_render
    cmd_replay cmd_self_test
  PRIVATE cmd_capturing cmd_check cmd_collect cmd_crash_watch cmd_faults
    cmd_render_memory cmd_diff cmd_input cmd_launch cmd_log cmd_nan_probes cmd_probing
    cmd_render_banks cmd_render_check cmd_render_probes cmd_render_replay cmd_render_sass
    cmd_reproducer cmd_run_reader common_cubin fmt::fmt)
target_link_libraries(cmd_commands PUBLIC cmd_bisect PRIVATE cmd_render_bisect)
target_link_libraries(cmd_commands PRIVATE cmd_render_html cmd_render_perfetto)
target_link_libraries(cmd_commands PUBLIC cmd_doctor_steps PRIVATE cmd_render_doctor)
