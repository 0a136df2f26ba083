#!/usr/bin/env bash
# Runs the tests that need PyTorch: with-torch.sh PYTHON
#
# TORCH_PYTHON may name another interpreter of the same version, which has PyTorch and pytest.
set -euo pipefail
python=${TORCH_PYTHON:-$1}
cd "$(dirname "$0")"
if ! "$python" -c 'import importlib.util as u, sys; sys.exit(not u.find_spec("torch"))'; then
  echo "skipped: PyTorch is not installed, and TORCH_PYTHON names no Python that has it"
  exit 77
fi
scree-run -n 2 "$python" -m pytest test_{arrays,misuse,properties,embedding}.py -k 'torch or embedding'
"$python" -m pytest test_torchrun.py
