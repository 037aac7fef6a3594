cudatap_library(cmd_command_line PRIVATE cmd_commands cmd_log cmd_manuals CLI11::CLI11)
# Parsing a command line takes no time; optimising CLI11 takes half a minute.
target_compile_options(cmd_command_line PRIVATE -O0)
