add_subdirectory(base)
add_subdirectory(cubin)
add_subdirectory(driver)
add_subdirectory(format)
