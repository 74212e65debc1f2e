find_file(TILEC_D3_SCRIPT d3.min.js PATHS /usr/share/nodejs/d3/dist NO_DEFAULT_PATH)
find_file(TILEC_D3_LICENSE copyright PATHS /usr/share/doc/node-d3 NO_DEFAULT_PATH)
if(NOT TILEC_D3_SCRIPT)
  message(FATAL_ERROR "The report embeds D3. Install the package node-d3, or set TILEC_D3_SCRIPT "
                      "to the d3.min.js of version 5.")
endif()

file(GLOB page_files CONFIGURE_DEPENDS Page/*)
add_custom_command(
  OUTPUT Page.cpp
  COMMAND "${CMAKE_COMMAND}" "-DPAGE=${CMAKE_CURRENT_SOURCE_DIR}/Page" -DOUTPUT=Page.cpp
          "-DD3_SCRIPT=${TILEC_D3_SCRIPT}" "-DD3_LICENSE=${TILEC_D3_LICENSE}"
          -P "${CMAKE_CURRENT_SOURCE_DIR}/EmbedPage.cmake"
  DEPENDS EmbedPage.cmake ${page_files} "${TILEC_D3_SCRIPT}"
  COMMENT "Embedding the report's page"
  VERBATIM)

tilec_library(Report TilecPackage)
target_sources(TilecReport PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/Page.cpp")
target_include_directories(TilecReport PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(TilecReport PRIVATE nlohmann_json::nlohmann_json)
