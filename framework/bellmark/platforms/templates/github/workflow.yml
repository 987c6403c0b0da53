name: Bellmark

on: [push, workflow_dispatch]

permissions:
  contents: read

concurrency:
  group: bellmark-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - name: Check the public cases
        run: python -I .github/bellmark/start.py .
