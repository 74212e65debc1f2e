# Gets the compiler and the libraries, from Debian or from conda-forge. tools/dev sources this.
# shellcheck shell=bash

debian_packages=(
  cmake ninja-build ccache clang-22 lld-22 llvm-22-dev llvm-22-tools libmlir-22-dev mlir-22-tools
  libfmt-dev libspdlog-dev nlohmann-json3-dev libcli11-dev libgtest-dev libhwy-dev libtbb-dev
  libflatbuffers-dev flatbuffers-compiler
  libxxhash-dev node-d3 zlib1g-dev libmpich-dev mpich python3-dev python3-numpy pybind11-dev
)
conda_prefix=$PWD/build/toolchain

missing_packages() {
  local package
  for package in "$@"; do
    [[ $(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      echo "$package"
  done
}

can_install_packages() {
  grep -qsx ID=debian /etc/os-release && { ((EUID == 0)) || [[ " $(id -nG) " == *" sudo "* ]]; }
}

# The one that was asked for, else the one that made build/, else Debian's if it can be had.
chosen_toolchain() {
  if [[ -n ${TILEC_TOOLCHAIN:-} ]]; then
    echo "$TILEC_TOOLCHAIN"
  elif [[ -f build/made-with ]]; then
    cat build/made-with
  elif can_install_packages || [[ -z $(missing_packages "${debian_packages[@]}") ]]; then
    echo debian
  else
    echo conda
  fi
}

# Under conda-forge's toolchain, the system is left as it is.
install_packages() {
  local missing as_root=()
  mapfile -t missing < <(missing_packages "$@")
  [[ $toolchain == debian ]] && ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}"
  # One broken third-party source fails the update, though the lists that we need have arrived.
  "${as_root[@]}" apt-get update -qq || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}"
  # That may have upgraded system headers. They keep their old dates, so Ninja would not notice.
  find build* -name '*.pch' -delete 2>/dev/null || true
}

install_conda_environment() {
  ! cmp -s environment.yml "$conda_prefix/environment.yml" || return 0
  local manager
  if ! manager=$(command -v micromamba || command -v mamba || command -v conda); then
    echo "error: the toolchain comes from conda-forge, and there is no micromamba, mamba or conda" >&2
    echo "  note: micromamba is one file, and needs no root:" \
      "https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html" >&2
    exit 1
  fi
  echo "Installing the toolchain into build/toolchain"
  rm -rf "$conda_prefix"
  "$manager" env create --yes --quiet --prefix "$conda_prefix" --file environment.yml
  cp environment.yml "$conda_prefix"
}

# use_toolchain KIND: installs it, and sets `toolchain`, `python` and `cmake_flags`.
use_toolchain() {
  toolchain=$1
  case $toolchain in
    debian)
      install_packages "${debian_packages[@]}"
      # The interpreter that sees Debian's python3-* packages, whatever else is on the PATH.
      python=/usr/bin/python3
      cmake_flags=()
      ;;
    conda)
      install_conda_environment
      python=$conda_prefix/bin/python
      cmake_flags=("-DTILEC_CONDA_PREFIX=$conda_prefix")
      export PATH=$conda_prefix/bin:$PATH TILEC_LLVM=$conda_prefix
      ;;
    *)
      echo "error: TILEC_TOOLCHAIN is '$toolchain', and must be debian or conda" >&2
      exit 2
      ;;
  esac
}
