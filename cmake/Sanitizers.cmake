option(TILEC_SANITIZE "Build with AddressSanitizer and UBSan" OFF)
option(TILEC_FUZZ "Build the fuzzers of test/fuzz; implies the sanitizers" OFF)

if(TILEC_SANITIZE OR TILEC_FUZZ)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -O1
                      -fno-omit-frame-pointer -g1)
  # Bounds checks in std::span and std::vector see overruns inside a mapped file, unlike ASan.
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()

if(TILEC_FUZZ)
  if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    message(FATAL_ERROR "TILEC_FUZZ needs Clang, for libFuzzer")
  endif()
  add_compile_options(-fsanitize=fuzzer-no-link)
  add_link_options(-fsanitize=fuzzer-no-link)
endif()
