# Each layer may use those above it in this list.
add_subdirectory(driver)
add_subdirectory(sink)
add_subdirectory(cupti)
add_subdirectory(state)
add_subdirectory(capture)
add_subdirectory(hooks)
add_subdirectory(loader)
