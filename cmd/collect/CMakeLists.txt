cudatap_library(cmd_collect
  SOURCES
    allocations.cpp attributes.cpp collector.cpp data_types.cpp definitions.cpp json_line.cpp
    kept_cubins.cpp outcome.cpp process_decoder.cpp record_json.cpp recording_folder.cpp
    run_writer.cpp series_reader.cpp snapshots.cpp spare_segments.cpp survivors.cpp tensor_maps.cpp
  PUBLIC cmd_inspect cmd_records
  PRIVATE cmd_declarations cmd_log cmd_run_file cmd_wording nlohmann_json::nlohmann_json)
