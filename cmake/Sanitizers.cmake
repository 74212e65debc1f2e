option(TILEC_SANITIZE "Build with AddressSanitizer and UBSan" OFF)
option(TILEC_FUZZ "Build the fuzzers of test/fuzz; implies the sanitizers" OFF)

if(TILEC_SANITIZE OR TILEC_FUZZ)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -O1
                      -fno-omit-frame-pointer -g1)
  # Bounds checks in std::span and std::vector see overruns inside a mapped file, unlike ASan.
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()

if(TILEC_SANITIZE AND NOT TILEC_FUZZ)
  # Python is not instrumented, so it must preload the runtime, and the programs that it starts
  # inherit that. They can do so only if theirs is the same shared library.
  execute_process(
    COMMAND "${CMAKE_CXX_COMPILER}" "-print-file-name=libclang_rt.asan-${CMAKE_SYSTEM_PROCESSOR}.so"
    OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
  # The runtime knows itself by the start of its name.
  file(CREATE_LINK "${runtime}" "${PROJECT_BINARY_DIR}/libclang_rt.asan.so" SYMBOLIC)
  cmake_path(GET runtime PARENT_PATH runtime_folder)
  add_link_options(-shared-libasan "LINKER:-rpath,${runtime_folder}")
endif()

if(TILEC_FUZZ)
  if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    message(FATAL_ERROR "TILEC_FUZZ needs Clang, for libFuzzer")
  endif()
  add_compile_options(-fsanitize=fuzzer-no-link)
  add_link_options(-fsanitize=fuzzer-no-link)
endif()
