#!/usr/bin/env bash
# Gets Scree as a user would, and runs an example or two on two PEs: adopt.sh WAY BUILD_DIR [CMAKE_OPTION...]
#
#   prefix      installs the build, and moves the prefix
#   deb         makes the Debian package, and unpacks it; this takes dpkg-dev and file
#   git         fetches the last commit with FetchContent, and builds the library again
#   subproject  only configures the working tree within another project, which checks its own settings
#
# The options go to the user's project; -DWITH_NVCC=ON has nvcc compile it. SCREE_BACKEND names the backend.
set -euo pipefail
way=${1:?usage: adopt.sh prefix|deb|git|subproject BUILD_DIR [CMAKE_OPTION...]}
build=$(realpath "${2:?no build folder}")
shift 2
here=$(dirname "$(realpath "$0")")
checkout=$(realpath "$here/../..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export SCREE_BACKEND=${SCREE_BACKEND:-cpu}

run_first() { "$here/expect.sh" "^20000 counts on $SCREE_BACKEND\$" "$1" -n 2 build/first; }

use_prefix() {
  cmake -S "$1/share/doc/scree/apps/examples" -B build -DCMAKE_PREFIX_PATH="$1" \
    -DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON "${@:2}" > /dev/null
  cmake --build build --target first
  run_first "$1/bin/scree-run"
  if [ "$SCREE_BACKEND" = cpu ]; then
    cmake --build build --target k_core
    "$here/expect.sh" '^5 of 8 vertices' "$1/bin/scree-run" -n 2 build/k_core "$here/kite.csv" 3
  fi
  for program in "$1"/bin/*; do "$program" --version; done
  "$1/bin/scree-run" --check
}

use_as_subproject() {
  local prefixes
  prefixes=$(sed -n 's/^CMAKE_PREFIX_PATH:[A-Z]*=//p' "$build/CMakeCache.txt")
  cmake -S "$here/parent" -B build -DSCREE_URL="file://$checkout" -DCMAKE_PREFIX_PATH="$prefixes" "$@" > /dev/null
}

case $way in
  prefix)
    cmake --install "$build" --prefix installed > /dev/null
    mv installed "moved here"
    use_prefix "$work/moved here" "$@"
    ;;
  deb)
    cpack --config "$build/CPackConfig.cmake" -B . > /dev/null
    "$here/expect.sh" 'libucx0' dpkg-deb --field scree_*.deb Depends
    dpkg-deb --extract scree_*.deb root
    use_prefix "$work/root/usr" "$@"
    ;;
  git)
    use_as_subproject "$@"
    cmake --build build --parallel "$(nproc)" > /dev/null
    [ -z "$(find build -type f -name 'scree-*' -executable)" ] || { echo "more than the library was built" && exit 1; }
    cmake --build build --target scree-run > /dev/null
    run_first "$(find build -type f -name scree-run)"
    ;;
  subproject) use_as_subproject -DFETCHCONTENT_SOURCE_DIR_SCREE="$checkout" "$@" ;;
  *) echo "adopt.sh: unknown way $way" >&2 && exit 2 ;;
esac
