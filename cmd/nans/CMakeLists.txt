cudatap_library(cmd_nans PUBLIC cmd_findings PRIVATE cmd_declarations cmd_wording fmt::fmt)
