#!/usr/bin/env bash
# Builds Scree, tests and measures it on this machine's GPU, and prints one table: gpu-check.sh [OUT_DIR]
#
# It installs nothing and needs no network; name the dependencies' prefix in CMAKE_PREFIX_PATH. It ends within
# 8 minutes, the most telling steps first. OUT_DIR gets summary.txt, results.jsonl and log.txt.
set -uo pipefail
case "${1:-}" in
  -h | --help) sed -n '2,5s/^# \{0,1\}//p' "$0" && exit 0 ;;
  -*) echo "usage: gpu-check.sh [OUT_DIR]" >&2 && exit 2 ;;
esac
mkdir -p "${1:-gpu-check-out}" && out=$(realpath "${1:-gpu-check-out}") || exit 2

prefixes=
IFS=':;' read -ra given <<< "${CMAKE_PREFIX_PATH:-}"
for prefix in "${given[@]}"; do
  prefix=$(realpath "$prefix") || exit 2
  prefixes+=${prefixes:+:}$prefix
  export LD_LIBRARY_PATH=$prefix/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
done
# shellcheck source=tools/setup.sh
source "$(dirname "$0")/setup.sh"

readonly build=$PWD/build-gpu-check budget=465
export CMAKE_PREFIX_PATH=$prefixes SCREE_BACKEND=cuda REQUIRE_GPU=1 UCX_NET_DEVICES=lo GTEST_BRIEF=1
export PATH=$build/bin:$PATH:${CUDA_HOME:-/usr/local/cuda}/bin

if [ -n "${GPUSIM:-}" ]; then
  gpu="a simulator, whose rates mean nothing" architecture=90-virtual log2_size=12 updates=20000
elif gpu=$(nvidia-smi --query-gpu=name,driver_version --format=csv,noheader -i 0 2> /dev/null); then
  architecture=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader -i 0 | tr -d .) log2_size=25 updates=100000000
else
  echo "gpu-check.sh: there is no GPU: nvidia-smi finds none" >&2
  exit 2
fi

: > "$out/log.txt"
: > "$out/results.jsonl"
table='' status=0

row() { table+=$(printf '%-46s %-10s %7s  %s' "$@")$'\n'; }

# step NAME SECONDS COMMAND... runs a command within its own limit and what is left of the whole.
step() {
  local name=$1 limit=$(($2 < budget - SECONDS ? $2 : budget - SECONDS)) start=$SECONDS verdict=passed said rate
  shift 2
  if [ "$limit" -le 0 ]; then
    row "$name" "not run" "" "out of time"
    status=1
    return 1
  fi
  echo "== $name" | tee -a "$out/log.txt" >&2
  said=$(mktemp)
  timeout --kill-after=5 "$limit" "$@" > "$said" 2>&1 < /dev/null
  case $? in
    0) ;;
    124 | 137) verdict="TIMED OUT" status=1 ;;
    *) verdict=FAILED status=1 ;;
  esac
  cat "$said" >> "$out/log.txt"
  grep '^{"backend"' "$said" >> "$out/results.jsonl"
  rate=$(sed -n 's/.*"updates_per_second":\([0-9.e+]*\).*/\1/p' "$said" | awk '{ printf "%.1f M messages/s", $1 / 1e6 }')
  [ "$verdict" = passed ] || tail -n 15 "$said" >&2
  rm "$said"
  row "$name" "$verdict" $((SECONDS - start)) "$rate"
  [ "$verdict" = passed ]
}

tests() { step "$1" "$2" ctest --test-dir "$build" --output-on-failure --no-tests=error -L cuda "${@:3}"; }

check() {
  local job=$build/tests/job_tests alone='job\.(alone|1)|property' rails
  step configure 60 cmake -S . -B "$build" -DCMAKE_BUILD_TYPE=Release -DCMAKE_UNITY_BUILD=ON -DSCREE_CUDA=ON \
    -DSCREE_BUILD_TESTS=ON -DCMAKE_CUDA_ARCHITECTURES="$architecture" || return
  step build 360 cmake --build "$build" --parallel "$(build_jobs)" --target gpu_tests || return

  tests "tests: one PE" 60 -R "$alone"
  step "tests: CUDA_LAUNCH_BLOCKING=1" 40 env CUDA_LAUNCH_BLOCKING=1 SCREE_LOOPBACK=1 "$job"

  step "gups, applied on the spot" 15 scree-gups --log2-size "$log2_size" --json
  for rails in 1 2 4 8; do
    local loopback=(env SCREE_LOOPBACK=1 "SCREE_RAILS=$rails")
    step "gups, loopback, rails: $rails" 15 "${loopback[@]}" scree-gups --log2-size "$log2_size" --json
    step "histogram, loopback, rails: $rails" 15 "${loopback[@]}" scree-histogram --updates "$updates" --json
    step "gather, loopback, rails: $rails" 15 "${loopback[@]}" scree-gather --updates $((updates / 4)) --json
  done

  if [ -n "${GPUSIM:-}" ]; then
    row "tests: compute-sanitizer" skipped "" "it needs a real GPU"
  elif ! command -v compute-sanitizer > /dev/null; then
    row "tests: compute-sanitizer" skipped "" "it is not installed"
  else
    # Some tests make CUDA calls fail on purpose.
    step "tests: compute-sanitizer" 100 env SCREE_LOOPBACK=1 \
      compute-sanitizer --error-exitcode 1 --report-api-errors no "$job"
  fi

  # PEs that share a GPU take turns, so these are slow.
  tests "tests: several PEs" 240 -E "$alone"
}

check
{
  echo "CUDA backend on $gpu; $(nproc) cores of$(grep -m1 '^model name' /proc/cpuinfo | cut -d: -f2)"
  printf '%-46s %-10s %7s  %s\n%s' step result seconds "" "$table"
} | tee "$out/summary.txt"
exit "$status"
