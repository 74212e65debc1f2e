tilec_library(Kernels TilecTarget hwy::hwy)

# Each Highway target compiles a file once more, so only the gemm is built for AVX-512. Below AVX2
# there is no fused multiply-add, and the portable target serves.
set(wanted "HWY_AVX2|HWY_AVX3|HWY_NEON|HWY_EMU128|HWY_SCALAR")
target_compile_definitions(TilecKernels PRIVATE HWY_BROKEN_EMU128=0
                           "HWY_DISABLED_TARGETS=(~(${wanted})|TILEC_ALSO_DISABLED)")
file(GLOB narrow_sources CONFIGURE_DEPENDS *.cpp)
list(FILTER narrow_sources EXCLUDE REGEX "/Strip.cpp$")
set_source_files_properties(${narrow_sources} PROPERTIES
                            COMPILE_DEFINITIONS TILEC_ALSO_DISABLED=HWY_AVX3)
set_source_files_properties(Strip.cpp PROPERTIES COMPILE_DEFINITIONS TILEC_ALSO_DISABLED=0)
if(TILEC_SELF_CONTAINED)
  set_property(SOURCE HostTargets.cpp APPEND PROPERTY COMPILE_DEFINITIONS TILEC_SELF_CONTAINED)
endif()

# Highway includes each file again by name.
target_include_directories(TilecKernels PRIVATE .)
