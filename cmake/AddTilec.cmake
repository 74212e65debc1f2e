# tilec_library(Name [dependency...]): a static library of the sources under the current folder.
function(tilec_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(Tilec${name} STATIC ${sources})
  target_include_directories(Tilec${name} PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
  target_link_libraries(Tilec${name} PUBLIC ${ARGN})
  set_property(GLOBAL APPEND PROPERTY TILEC_LIBRARIES Tilec${name})
endfunction()

# tilec_tool(name [dependency...]): a program of the sources in the current folder.
function(tilec_tool name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE ${ARGN})
  set_property(GLOBAL APPEND PROPERTY TILEC_TOOLS ${name})
endfunction()
