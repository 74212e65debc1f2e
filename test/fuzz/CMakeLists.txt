# -DTILEC_FUZZ=ON builds a libFuzzer program for each parser, with the sanitizers:
#
#   cmake -B build-fuzz -G Ninja -DTILEC_FUZZ=ON -DTILEC_BUILD_COMPILER=OFF
#   ninja -C build-fuzz fuzzers
#   test/fuzz/run build-fuzz SECONDS [NAME...]    # one after another; fails at the first finding

add_custom_target(fuzzers)

function(tilec_fuzzer name source)
  add_executable(fuzz-${name} ${source} Entry.cpp)
  target_link_libraries(fuzz-${name} PRIVATE ${ARGN})
  target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers fuzz-${name})
endfunction()

tilec_fuzzer(npy Npy.cpp TilecFormats)
tilec_fuzzer(npz Npz.cpp TilecFormats)
tilec_fuzzer(safetensors Safetensors.cpp TilecFormats)
tilec_fuzzer(target Target.cpp TilecTarget)
tilec_fuzzer(csv Csv.cpp TilecAllocator)
tilec_fuzzer(plan Plan.cpp TilecPlanner)
tilec_fuzzer(package Package.cpp TilecSimulator)

add_executable(write-package-seeds PackageSeeds.cpp)
target_link_libraries(write-package-seeds PRIVATE TilecPackage GTest::gtest)
add_custom_command(TARGET write-package-seeds POST_BUILD
  COMMAND write-package-seeds "${PROJECT_BINARY_DIR}/fuzz/package/corpus" VERBATIM)
add_dependencies(fuzz-package write-package-seeds)
