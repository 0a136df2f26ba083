#!/usr/bin/env bash
# Installs what is missing, builds into build/ and runs GUPS on two PEs: demo.sh [CMAKE_OPTION...]
set -euo pipefail
# shellcheck source=tools/setup.sh
source "$(dirname "$0")/setup.sh"

install_missing "${build_packages[@]}"
build_release -DSCREE_BUILD_TESTS=OFF "$@"

echo "+ build/bin/scree-run -n 2 build/bin/scree-gups --log2-size 22" >&2
exec build/bin/scree-run -n 2 build/bin/scree-gups --log2-size 22
