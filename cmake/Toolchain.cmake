# Defaults that must be chosen before project(). An explicit choice always wins.
# Under pip, CXX is no choice: it is set to the compiler that built Python.
set(TILEC_CONDA_PREFIX "" CACHE PATH "An environment made from environment.yml, to build with")
if(TILEC_CONDA_PREFIX)
  # Under these names, clang reads the environment's own C and C++ libraries.
  file(GLOB CMAKE_C_COMPILER "${TILEC_CONDA_PREFIX}/bin/*-conda-linux-gnu-clang")
  set(CMAKE_CXX_COMPILER "${CMAKE_C_COMPILER}++")
  list(PREPEND CMAKE_PREFIX_PATH "${TILEC_CONDA_PREFIX}")
  set(CMAKE_IGNORE_PREFIX_PATH /usr /usr/local /)
  set(TILEC_LLD "${TILEC_CONDA_PREFIX}/bin/ld.lld")
elseif(NOT DEFINED CMAKE_CXX_COMPILER AND (SKBUILD OR NOT DEFINED ENV{CXX}))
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
