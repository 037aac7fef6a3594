cudatap_unit_tests(nan_tests LINK cmd_nan_probes fmt::fmt)
