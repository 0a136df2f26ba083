#!/usr/bin/env bash
# Installs what is missing, and runs GUPS, BFS and PageRank on two PEs: demo.sh [CMAKE_OPTION...]
# It builds only those programs, into build/, and `cmake --build build` builds the rest.
set -euo pipefail
# shellcheck source=tools/setup.sh
source "$(dirname "$0")/setup.sh"

install_missing "${build_packages[@]}"
# Compiling each target as one file saves reading the same headers many times.
build_release demo_programs -DSCREE_BUILD_TESTS=OFF -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0 "$@"

on_two_pes() {
  printf '\n+ build/bin/scree-run -n 2 build/bin/%s\n' "$*" >&2
  build/bin/scree-run -n 2 "build/bin/$1" "${@:2}"
}

on_two_pes scree-gups --log2-size 22
on_two_pes scree-graph bfs --generate kronecker:16 --verify
on_two_pes scree-graph pagerank --generate kronecker:16 --verify
