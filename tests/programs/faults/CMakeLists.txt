test_program(crashes ${main} crashes.cpp)
target_link_libraries(crashes PRIVATE stand_in_driver)
