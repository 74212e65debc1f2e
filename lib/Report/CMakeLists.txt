if(TILEC_CONDA_PREFIX)
  # conda-forge's package has no bundle. Each of these modules follows those that it needs.
  set(d3 "${TILEC_CONDA_PREFIX}/lib/node_modules/d3")
  set(TILEC_D3_SCRIPT array collection color dispatch ease format interpolate path timer time
      time-format selection transition drag scale scale-chromatic shape axis brush zoom)
  list(TRANSFORM TILEC_D3_SCRIPT REPLACE ".+" "${d3}/node_modules/d3-\\0/dist/d3-\\0.min.js")
  set(TILEC_D3_LICENSE "${d3}/LICENSE")
endif()
if(NOT TILEC_D3_SCRIPT)
  find_file(TILEC_D3_SCRIPT d3.min.js PATHS /usr/share/nodejs/d3/dist NO_DEFAULT_PATH)
  find_file(TILEC_D3_LICENSE copyright PATHS /usr/share/doc/node-d3 NO_DEFAULT_PATH)
endif()
if(NOT TILEC_D3_SCRIPT)
  message(FATAL_ERROR "The report embeds D3. Install the package node-d3, or set TILEC_D3_SCRIPT "
                      "to the d3.min.js of version 5.")
endif()

tilec_library(Report TilecPackage)
file(GLOB_RECURSE page_files CONFIGURE_DEPENDS Page/*)
foreach(name IN ITEMS Report Sweep)
  add_custom_command(
    OUTPUT ${name}Page.cpp
    COMMAND "${CMAKE_COMMAND}" "-DPAGE=${CMAKE_CURRENT_SOURCE_DIR}/Page" -DNAME=${name}
            "-DD3_SCRIPT=${TILEC_D3_SCRIPT}" "-DD3_LICENSE=${TILEC_D3_LICENSE}"
            -P "${CMAKE_CURRENT_SOURCE_DIR}/EmbedPage.cmake"
    DEPENDS EmbedPage.cmake ${page_files} ${TILEC_D3_SCRIPT}
    VERBATIM)
  target_sources(TilecReport PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/${name}Page.cpp")
endforeach()
target_include_directories(TilecReport PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(TilecReport PRIVATE nlohmann_json::nlohmann_json)
