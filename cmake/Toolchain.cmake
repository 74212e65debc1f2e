# Defaults that must be chosen before project(). An explicit choice always wins.
# Under pip, CXX is no choice: it is set to the compiler that built Python.
if(NOT DEFINED CMAKE_CXX_COMPILER AND (SKBUILD OR NOT DEFINED ENV{CXX}))
  find_program(TILEC_CLANGXX clang++-22)
  find_program(TILEC_CLANG clang-22)
  if(TILEC_CLANGXX AND TILEC_CLANG)
    set(CMAKE_CXX_COMPILER "${TILEC_CLANGXX}")
    set(CMAKE_C_COMPILER "${TILEC_CLANG}")
  endif()
endif()

find_program(TILEC_CCACHE ccache)
if(TILEC_CCACHE AND NOT DEFINED CMAKE_CXX_COMPILER_LAUNCHER)
  # base_dir lets a clone in another folder reuse the cache.
  set(CMAKE_CXX_COMPILER_LAUNCHER env "CCACHE_BASEDIR=${CMAKE_CURRENT_SOURCE_DIR}"
      CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
      "${TILEC_CCACHE}")
endif()
