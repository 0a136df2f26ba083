#!/usr/bin/env bash
# Installs the Python package as a user would, and uses all its parts: pip.sh checkout|wheel|git [PIP_OPTION...]
#
# The options go to the build, as in -C cmake.define.SCREE_CUDA=OFF. SCREE_BACKEND names the backend.
set -euo pipefail
way=${1:?usage: pip.sh checkout|wheel|git [PIP_OPTION...]}
shift
here=$(dirname "$(realpath "$0")")
checkout=$(realpath "$here/../..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export SCREE_BACKEND=${SCREE_BACKEND:-cpu} UCX_NET_DEVICES=lo PATH=$work/venv/bin:$PATH
unset PYTHONPATH

python3 -m venv venv
venv/bin/pip install --quiet --upgrade pip mypy
case $way in
  checkout) pip install --quiet "$@" "$checkout" ;;
  wheel) pip wheel --quiet --no-deps "$@" "$checkout" && pip install --quiet scree_runtime-*.whl ;;
  git) pip install --quiet "$@" "git+file://$checkout" ;;
  *) echo "pip.sh: unknown way $way" >&2 && exit 2 ;;
esac

"$here/expect.sh" '^2000 updates' venv/bin/scree-run -n 2 python "$checkout/apps/examples/tables.py"
"$here/expect.sh" 'Collective' python -m pydoc scree.Table.add
mypy --strict "$checkout/apps/examples/tables.py"
venv/bin/scree-run --check

cmake -S "$checkout/apps/examples" -B build -Dscree_DIR="$(python -m scree --cmake-dir)" \
  -DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON > /dev/null
cmake --build build --target first
"$here/expect.sh" '^20000 counts on cpu$' env SCREE_BACKEND=cpu venv/bin/scree-run -n 2 build/first
