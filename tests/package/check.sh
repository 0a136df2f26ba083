#!/usr/bin/env bash
# Installs a build, moves the prefix, and builds and runs a user's program against it: check.sh BUILD_DIR [OPTION...]
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cmake --install "$1" --prefix "$work/installed" > /dev/null
mv "$work/installed" "$work/moved"
cmake -S "$(dirname "$0")" -B "$work/build" -DCMAKE_PREFIX_PATH="$work/moved" "${@:2}" > /dev/null
cmake --build "$work/build"

said=$("$work/moved/bin/scree-run" -n 2 "$work/build/first")
echo "$said"
[ "$said" = "$SCREE_BACKEND 20000" ]
"$work/moved/bin/scree-gups" --log2-size 8
