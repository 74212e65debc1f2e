find_program(TILEC_FLATC flatc REQUIRED)
find_path(TILEC_FLATBUFFERS_INCLUDE flatbuffers/flatbuffers.h REQUIRED)

add_custom_command(OUTPUT Package_generated.h
  COMMAND "${TILEC_FLATC}" --cpp --scoped-enums "${CMAKE_CURRENT_SOURCE_DIR}/Package.fbs"
  DEPENDS Package.fbs)

tilec_library(Package TilecTimetable)
target_sources(TilecPackage PRIVATE Package_generated.h)
target_include_directories(TilecPackage SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}"
                           "${TILEC_FLATBUFFERS_INCLUDE}" "${TILEC_XXHASH_INCLUDE}")
