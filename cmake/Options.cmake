set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

# One build serves tests and benchmarks, so NDEBUG stays unset. Without contraction, results do
# not depend on the optimiser.
add_compile_options(-O2 -ffp-contract=off -Wall -Wextra -Wno-unused-parameter
                    -Wno-missing-field-initializers -Wno-sign-compare)
add_compile_definitions(TILEC_VERSION="${PROJECT_VERSION}")

if(TILEC_SELF_CONTAINED)
  # libgcc comes first for its conversions of f16, which the shared one of an old system lacks.
  add_link_options(-static-libstdc++ -lgcc
                   LINKER:--as-needed,--gc-sections,--exclude-libs=ALL,--strip-all)
endif()

if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  # libstdc++ 12 deprecates a function that its own std::stable_sort calls.
  add_compile_options(-Wno-deprecated-declarations "SHELL:-Xclang -fno-pch-timestamp")
  find_program(TILEC_LLD NAMES ld.lld-22 ld.lld)
  if(TILEC_LLD)
    add_link_options("--ld-path=${TILEC_LLD}")
  endif()
endif()
