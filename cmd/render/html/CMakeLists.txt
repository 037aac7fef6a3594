cudatap_library(cmd_render_html PUBLIC cmd_check cmd_render
  PRIVATE cmd_render_banks cmd_render_check cmd_render_sass fmt::fmt nlohmann_json::nlohmann_json
    ZLIB::ZLIB)

# embed(NAME FILE...) joins files of page/ into a string literal, followed by its SHA-256, by which
# the page's Content-Security-Policy allows it.
function(embed name)
  set(text "")
  foreach(file IN LISTS ARGN)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/${file})
    file(READ page/${file} part)
    string(APPEND text "${part}")
  endforeach()
  string(SHA256 digest "${text}")
  file(CONFIGURE OUTPUT embedded/${name}.inc @ONLY
    CONTENT "R\"embedded(@text@)embedded\", \"@digest@\"\n")
endfunction()

embed(page_body body.html)
embed(page_style theme.css layout.css)
embed(page_script dom.js store.js sheet.js rows.js search.js tabs.js table.js canvas.js timeline.js
  plot.js details.js reading.js main.js)
target_include_directories(cmd_render_html PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
