#!/usr/bin/env bash
# The GitHub action's step: runs $SCENARIOS with $ARGUMENTS on kind, into $OUT.
set -uo pipefail

mapfile -t words < <(printf '%s\n' "$SCENARIOS" "${ARGUMENTS-}" | sed 's/^[[:space:]]*//; s/[[:space:]]*$//; /^$/d')
"$(dirname "$0")/../dev" run --cluster kind --out "$OUT" "${words[@]}"
status=$?

if [ -f "$OUT/verdict.json" ]; then
    cat "$OUT/report.md" >>"$GITHUB_STEP_SUMMARY"
    echo "verdict=$(jq -r .verdict "$OUT/verdict.json")" >>"$GITHUB_OUTPUT"
fi
exit $status
