# What .ci/windows and .ci/arm share. Their downloads are kept in $kept for the next run.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
kept=${PARAKEET_CI_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/parakeet-ci}
mkdir -p "$kept"
export PATH=$PATH:$kept/tools/bin:$kept/bin PIP_QUIET=1

debian_packages() {
  dpkg -s "$@" >/dev/null 2>&1 && return
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

# micromamba and uv can both install packages for another platform than this one.
cross_installers() {
  if ! command -v micromamba >/dev/null; then
    debian_packages bzip2 ca-certificates curl
    curl -fsSL https://micro.mamba.pm/api/micromamba/linux-64/latest | tar -xj -C "$kept" bin/micromamba
  fi
  [ -x "$kept/tools/bin/uv" ] || conda_folder "$kept/tools" uv python=3.11 pip
}

# conda_folder FOLDER [OPTION...] PACKAGE...
conda_folder() {
  micromamba create -q -y -p "$@" -c conda-forge >/dev/null
}

# install_for PLATFORM FOLDER [EXTRAS [PACKAGE...]]: the dependencies first, and then the package as it is in this checkout.
install_for() {
  local options=(-q --native-tls --python "$kept/tools/bin/python" --python-platform "$1" --target "$2")
  uv pip install "${options[@]}" --only-binary :all: --no-binary parakeet-cli --reinstall-package parakeet-cli ".${3:+[$3]}" "${@:4}"
}
