# Save as .github/workflows/check.yml in the students' repository, and name your own copy of Bellmark below.
name: Check
on: [push]
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: your-course/bellmark@main
        with:
          assignment: core
