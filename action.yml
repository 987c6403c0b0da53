name: Bellmark
description: Check a student's work on the public cases, with a job summary and annotations
inputs:
  path:
    description: The student's work
    default: .
  assignment:
    description: An assignment's name or YAML file. By default the folder's own, else core
    default: ""
  plugins:
    description: Plugins for pip to install, with spaces between
    default: ""
  junit:
    description: Where to write JUnit XML, if anywhere
    default: ""
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.13"
        update-environment: false
    - shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        PLUGINS: ${{ inputs.plugins }}
      run: |
        read -ra plugins <<<"$PLUGINS"
        bash "$GITHUB_ACTION_PATH/container/install.sh" "$RUNNER_TEMP/bellmark" "${plugins[@]}"
    - shell: bash
      env:
        WORK: ${{ inputs.path }}
        ASSIGNMENT: ${{ inputs.assignment }}
        JUNIT: ${{ inputs.junit }}
      run: |
        "$RUNNER_TEMP/bellmark/bin/bellmark" check ${ASSIGNMENT:+"--assignment=$ASSIGNMENT"} ${JUNIT:+"--junit=$JUNIT"} -- "$WORK"
