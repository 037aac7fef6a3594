cudatap_library(cmd_serving PUBLIC common_base PRIVATE Threads::Threads)
