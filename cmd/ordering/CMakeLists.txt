cudatap_library(cmd_ordering PUBLIC cmd_findings PRIVATE fmt::fmt)
