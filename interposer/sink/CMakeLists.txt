cudatap_library(interposer_sink SOURCES recording.cpp series.cpp PUBLIC common_base common_format)
