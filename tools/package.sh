#!/usr/bin/env bash
# Installs what is missing, builds into build/ and makes a Debian package there: package.sh [CMAKE_OPTION...]
set -euo pipefail
# shellcheck source=tools/setup.sh
source "$(dirname "$0")/setup.sh"

install_missing "${build_packages[@]}" dpkg-dev file:file
build_release all -DSCREE_BUILD_TESTS=OFF "$@"
exec cpack --config build/CPackConfig.cmake -B build
