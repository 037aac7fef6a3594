cudatap_library(cmd_diff
  SOURCES alignment.cpp allocation_order.cpp allocation_pairing.cpp anchors.cpp blind_spots.cpp
    compare.cpp configuration.cpp counterparts.cpp description.cpp lane_alignment.cpp
    lane_matching.cpp launch_comparer.cpp neighbours.cpp reading.cpp side.cpp tolerance.cpp
    twins.cpp value_comparer.cpp variable_change.cpp work_queue.cpp
  PUBLIC cmd_types
  PRIVATE fmt::fmt)
