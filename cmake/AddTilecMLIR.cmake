set(TILEC_MLIR_INCLUDES ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS} "${PROJECT_BINARY_DIR}/include")
if(TILEC_SELF_CONTAINED)
  # MLIR's own targets would bring in the shared LLVM. From archives, lld takes only what is used.
  file(GLOB TILEC_MLIR_LIBRARIES "${LLVM_LIBRARY_DIR}/libMLIR*.a" "${LLVM_LIBRARY_DIR}/libLLVM*.a")
else()
  set(TILEC_MLIR_LIBRARIES MLIR LLVM)
endif()
find_program(TILEC_TBLGEN mlir-tblgen HINTS "${LLVM_TOOLS_BINARY_DIR}" REQUIRED)

# tilec_tablegen(Dialect dialect): generates the classes of include/tilec/Dialect/<Dialect>/IR/*.td.
function(tilec_tablegen name dialect)
  set(folder "include/tilec/Dialect/${name}/IR")
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/${folder}")
  file(GLOB_RECURSE definitions "${PROJECT_SOURCE_DIR}/include/*.td")
  foreach(part IN ITEMS dialect op ${ARGN})
    foreach(form IN ITEMS decls defs)
      set(output "${PROJECT_BINARY_DIR}/${folder}/${part}-${form}.inc")
      add_custom_command(
        OUTPUT "${output}"
        COMMAND "${TILEC_TBLGEN}" -gen-${part}-${form} -dialect=${dialect}
                -attrdefs-dialect=${dialect} -typedefs-dialect=${dialect} --write-if-changed
                "-I${PROJECT_SOURCE_DIR}/include" "-I$<JOIN:${MLIR_INCLUDE_DIRS},;-I>"
                "${PROJECT_SOURCE_DIR}/${folder}/${name}Ops.td" -o "${output}"
        DEPENDS ${definitions}
        COMMAND_EXPAND_LISTS VERBATIM)
      list(APPEND outputs "${output}")
    endforeach()
  endforeach()
  add_custom_target(Tilec${name}Generated DEPENDS ${outputs})
  add_dependencies(TilecDialect Tilec${name}Generated)
endfunction()

# tilec_pass_tablegen(target): generates the base classes of include/tilec/Compiler/Passes.td.
function(tilec_pass_tablegen target)
  set(definitions "${PROJECT_SOURCE_DIR}/include/tilec/Compiler/Passes.td")
  set(output "${PROJECT_BINARY_DIR}/include/tilec/Compiler/Passes.inc")
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/include/tilec/Compiler")
  add_custom_command(
    OUTPUT "${output}"
    COMMAND "${TILEC_TBLGEN}" -gen-pass-decls -name=Tilec --write-if-changed
            "-I$<JOIN:${MLIR_INCLUDE_DIRS},;-I>" "${definitions}" -o "${output}"
    DEPENDS "${definitions}"
    COMMAND_EXPAND_LISTS VERBATIM)
  add_custom_target(TilecPassesGenerated DEPENDS "${output}")
  add_dependencies(${target} TilecPassesGenerated)
endfunction()

# Gives a target MLIR's headers, precompiled once, and its libraries.
function(tilec_use_mlir target)
  target_include_directories(${target} SYSTEM PRIVATE ${TILEC_MLIR_INCLUDES})
  target_link_libraries(${target} PRIVATE ${TILEC_MLIR_LIBRARIES})
  target_compile_options(${target} PRIVATE -O1)
  get_target_property(kind ${target} TYPE)
  if(target STREQUAL "TilecDialect")
    target_precompile_headers(${target} PRIVATE "${PROJECT_SOURCE_DIR}/cmake/Precompiled.h")
  elseif(kind STREQUAL "STATIC_LIBRARY")
    target_precompile_headers(${target} REUSE_FROM TilecDialect)
  endif()
endfunction()
