#!/usr/bin/env bash
# Lints and tests the checkout, in an environment of its own. Arguments go to pytest, and skip the linters.
set -euo pipefail
cd "$(dirname "$0")"

if [[ ! .venv/installed -nt pyproject.toml ]]; then
  "${PYTHON:-python3}" -m venv .venv
  .venv/bin/pip install --quiet --editable '.[dev]'
  touch .venv/installed
fi
export PATH=$PWD/.venv/bin:$PATH
# The tests start the command hundreds of times.
unset PYTHONDONTWRITEBYTECODE

if (($# == 0)); then
  ruff check .
  ruff format --check .
  mypy
  lint-imports
  shellcheck --external-sources install.sh test.sh .ci/run hooks/*.bash shellguard/wrap/backends/remote.sh
  set -- -n auto -ra
fi
pytest "$@"
