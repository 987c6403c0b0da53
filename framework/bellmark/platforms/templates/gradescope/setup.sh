#!/usr/bin/env bash
# Builds the grader's own environment. The system's python3 is Gradescope's, and is left as it is.
set -euo pipefail
cd "$(dirname "$0")"
if [ -d source ]; then cd source; fi

# system_install DEBIAN_PACKAGE RED_HAT_PACKAGE
system_install() {
    if command -v apt-get >/dev/null; then
        apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$1"
    else
        yum install -y -q "$2"
    fi
}

from_system_python() {
    for python in python3 python3.{14,13,12,11}; do
        if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            "$python" -m venv --clear venv && return
        fi
    done
    return 1
}

from_downloaded_python() {
    python3 -m pip --version >/dev/null 2>&1 || system_install python3-pip python3-pip
    python3 -m pip install --quiet --target uv uv &&
        UV_PYTHON_INSTALL_DIR="${UV_PYTHON_INSTALL_DIR:-$PWD/python}" uv/bin/uv venv --clear --seed --python 3.12 venv
}

from_system_python || from_downloaded_python || { system_install python3.11-venv python3.11 && from_system_python; }
venv/bin/python -m pip install --quiet --requirement grader/requirements.txt
venv/bin/python -c 'import pyseccomp' 2>/dev/null || system_install libseccomp2 libseccomp
venv/bin/python -m compileall -q grader/lib
