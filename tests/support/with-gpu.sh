#!/usr/bin/env bash
# Runs a test of the CUDA backend, or skips it where there is neither a GPU nor a simulator of one.
if [ -z "${REQUIRE_GPU:-}${GPUSIM:-}" ] && ! nvidia-smi -L > /dev/null 2>&1; then
  echo "skipped: there is no GPU"
  exit 77
fi
SCREE_BACKEND=cuda exec "$@"
