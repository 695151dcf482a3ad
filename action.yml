name: peakproof
description: Rehearse scenarios on kind, publish the verdict as the step summary, and keep the run's folder.
inputs:
  scenarios:
    description: Scenario files or folders, one a line. They share one cluster.
    required: true
  arguments:
    description: Further arguments for `peakproof run`, one a line, such as --variant=busy.
    default: ""
  artifact:
    description: The name of the artifact that holds the run's folder.
    default: peakproof
  fix:
    description: With true, run `peakproof fix` after each NO-GO, and keep its fix.patch and fix.md with the run.
    default: "false"
  package:
    description: The path of a tarball or .deb from `./dev package`, to use instead of compiling.
    default: ""
outputs:
  verdict:
    description: go, no-go or inconclusive; empty if no run began.
    value: ${{ steps.rehearse.outputs.verdict }}
runs:
  using: composite
  steps:
    - uses: mamba-org/setup-micromamba@v2
      with:
        init-shell: none
        generate-run-shell: false
    - uses: actions/cache@v4
      with:
        path: |
          ~/.cache/peakproof
          ~/.cache/ccache
        key: peakproof-${{ runner.os }}-${{ runner.arch }}-${{ github.run_id }}
        restore-keys: peakproof-${{ runner.os }}-${{ runner.arch }}-
    - id: rehearse
      shell: bash
      env:
        SCENARIOS: ${{ inputs.scenarios }}
        ARGUMENTS: ${{ inputs.arguments }}
        FIX: ${{ inputs.fix }}
        PACKAGE: ${{ inputs.package }}
        OUT: ${{ runner.temp }}/${{ inputs.artifact }}
      run: '"$GITHUB_ACTION_PATH/scripts/action.sh"'
    - if: always()
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.artifact }}
        path: ${{ runner.temp }}/${{ inputs.artifact }}
