cmake_minimum_required(VERSION 3.25)
include(cmake/Toolchain.cmake)
project(tilec VERSION 0.1.0 LANGUAGES C CXX)

option(TILEC_BUILD_COMPILER "Build the parts that need MLIR" ON)
option(TILEC_BUILD_TESTS "Build the tests" ON)

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
include(Options)
include(Dependencies)
include(AddTilec)

add_subdirectory(lib)
add_subdirectory(tools)
if(TILEC_BUILD_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
