# The toolchain where Debian's is not to be had. `tools/dev` installs it into build/toolchain.
channels: [conda-forge, nodefaults]
dependencies:
  - mlir >=21,<23
  - llvm-tools
  - lit
  - clangxx >=21
  - lld
  # What is built runs on any glibc from this one on.
  - sysroot_linux-64 =2.28
  - libstdcxx-devel_linux-64
  - cmake >=3.25
  - ninja
  - ccache
  - fmt
  - spdlog >=1.15
  - nlohmann_json
  - cli11
  - gtest
  # Later builds need a newer libgcc than a wheel may.
  - libhwy <1.3
  - tbb-devel
  - flatbuffers
  - xxhash
  - zlib
  - d3 =5
  - mpich
  - python =3.11
  - pip
  - numpy
  - pybind11
  - patchelf
