# What the benchmarks' launchers share. They source it from the root of the checkout.
cache="${XDG_CACHE_HOME:-$HOME/.cache}/wick"
export ORT_DISABLE_TELEMETRY=1 PYTHONDONTWRITEBYTECODE=1

build() { # TARGET...
  cmake -S . -B build >/dev/null
  cmake --build build --parallel "$(getconf _NPROCESSORS_ONLN)" --target "$@" >&2
}

build_with_package() { # ENVIRONMENT TARGET...
  cmake -S . -B build -DWICK_PYTHON=ON -DPython_EXECUTABLE="$1/bin/python" >/dev/null
  build wick_python "${@:2}"
  export PYTHONPATH="$PWD/build/python"
}

# Makes a Python environment, unless it has been made with the same packages. PyTorch comes from
# conda-forge, since PyPI's would bring several more gigabytes of CUDA.
environment() { # FOLDER CONDA_PACKAGES PIP_PACKAGES [PIP_PACKAGE_WITHOUT_DEPENDENCIES]
  local wanted="${*:2}" conda pip
  [ "$(cat "$1/installed" 2>/dev/null)" != "$wanted" ] || return 0
  if ! command -v micromamba >/dev/null; then
    echo "The benchmark installs PyTorch with micromamba, which is not on the PATH." >&2
    echo "Get it from https://mamba.readthedocs.io and run this again." >&2
    exit 1
  fi
  echo "Installing into $1 (a few GB): $wanted" >&2
  read -ra conda <<<"$2"
  read -ra pip <<<"$3"
  micromamba create -qy -p "$1" -c conda-forge "${conda[@]}" numpy pip >&2
  "$1/bin/pip" install -q "${pip[@]}" >&2
  [ $# = 3 ] || "$1/bin/pip" install -q --no-deps "$4" >&2
  echo "$wanted" >"$1/installed"
}
