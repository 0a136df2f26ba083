#!/usr/bin/env bash
# Installs what is missing, builds into build/ and runs the tests: test.sh [CMAKE_OPTION...]
# The CUDA tests run on a GPU if there is one, and otherwise on the simulator. The last lines say which it was, and what
# was skipped.
set -euo pipefail
# shellcheck source=tools/setup.sh
source "$(dirname "$0")/setup.sh"

install_missing "${test_packages[@]}"
install_python_packages tests/python
build_release all -DSCREE_BUILD_TESTS=ON -DSCREE_PYTHON=ON -DPython_EXECUTABLE="$PWD/.venv/bin/python" "$@"
exec ctest --preset release --no-tests=error
