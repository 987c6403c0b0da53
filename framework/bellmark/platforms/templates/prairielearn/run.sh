#!/bin/sh
set -eu
cd "$(dirname "$0")/.."
mkdir -p results
echo '{"gradable": false, "format_errors": "The grader did not finish, so there is no mark. Tell the staff."}' \
    >results/results.json
exec python3 -I tests/grader/start.py "$PWD"
