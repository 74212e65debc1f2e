# Each folder tests the library of its name, as the program unit-<Name>.
file(GLOB folders CONFIGURE_DEPENDS LIST_DIRECTORIES true RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *)
foreach(name IN LISTS folders)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  if(NOT sources OR NOT TARGET Tilec${name})
    continue()
  endif()
  add_executable(unit-${name} ${sources})
  target_compile_options(unit-${name} PRIVATE -O0)
  target_compile_definitions(unit-${name} PRIVATE TILEC_TEST_DIR="${PROJECT_SOURCE_DIR}/test")
  target_link_libraries(unit-${name} PRIVATE Tilec${name} GTest::gtest_main)
  set_target_properties(unit-${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  add_test(NAME unit-${name} COMMAND unit-${name})
endforeach()

# Replicas and pipelines are judged by what they compute.
target_link_libraries(unit-Schedule PRIVATE TilecSimulator)
