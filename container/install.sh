#!/usr/bin/env bash
# Installs this checkout, and any plugins, in a new environment: install.sh FOLDER [REQUIREMENT...]
set -euo pipefail
"${PYTHON:-python3}" -m venv "$1"
"$1/bin/python" -I -m pip install --quiet "$(cd "$(dirname "$0")/.." && pwd)" "${@:2}"
"$1/bin/bellmark" --version
