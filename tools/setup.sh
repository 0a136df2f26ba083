# shellcheck shell=bash
# What the scripts beside this one share. Sourcing it moves to the top of the checkout.
cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

# install_missing PACKAGE... installs those that are not there, and says which. COMMAND:PACKAGE stands for a package
# that is needed only if the command is missing.
install_missing() {
  if ! command -v apt-get > /dev/null; then
    echo "This is not Debian or Ubuntu, so nothing is installed. The build needs the likes of: ${*#*:}" >&2
    return
  fi
  local entry missing=() sudo=()
  for entry in "$@"; do
    if [[ $entry == *:* ]]; then
      command -v "${entry%:*}" > /dev/null || missing+=("${entry#*:}")
    elif [ "$(dpkg-query -W -f '${db:Status-Status}' "$entry:$(dpkg --print-architecture)" "$entry:all" 2> /dev/null)" != installed ]; then
      missing+=("$entry")
    fi
  done
  [ ${#missing[@]} -gt 0 ] || return 0

  echo "Installing: ${missing[*]}" >&2
  if [ "$(id -u)" -ne 0 ]; then
    if ! command -v sudo > /dev/null; then
      echo "That takes root, and there is no sudo. As root, run: apt-get install ${missing[*]}" >&2
      exit 1
    fi
    sudo=(sudo)
  fi
  # One unreachable source need not stop the packages from the others.
  "${sudo[@]}" apt-get update -qq >&2 || true
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}" >&2
}

# shellcheck disable=SC2034 # for the scripts that source this one
build_packages=(c++:g++ make:make cmake:cmake libucx-dev libibverbs-dev libpmix-dev libhwloc-dev libboost-dev
  libcli11-dev nlohmann-json3-dev zlib1g-dev libarchive-dev)
# shellcheck disable=SC2034
test_packages=("${build_packages[@]}" libgtest-dev mpirun:openmpi-bin libopenmpi-dev spin:spin python3:python3
  python3-dev valgrind:valgrind)

# As many compilers at once as there are cores, and memory for.
build_jobs() {
  awk -v cores="$(nproc)" '/^MemAvailable/ { n = int($2 / 1200000); print (n < 1 ? 1 : n < cores ? n : cores) }' /proc/meminfo
}

# build_release TARGET [CMAKE_OPTION...] builds into build/.
build_release() {
  cmake --preset release "${@:2}" >&2
  cmake --build build --target "$1" --parallel "$(build_jobs)" >&2
}

# install_python_packages FOLDER puts those of the folder's requirements.txt into .venv/, unless they are there.
install_python_packages() {
  local installed=.venv/${1//\//-}.txt
  ! cmp -s "$1/requirements.txt" "$installed" || return 0
  python3 -c 'import ensurepip' 2> /dev/null || install_missing python3-venv
  python3 -m venv .venv
  .venv/bin/pip install --quiet --disable-pip-version-check -r "$1/requirements.txt" >&2
  cp "$1/requirements.txt" "$installed"
}
