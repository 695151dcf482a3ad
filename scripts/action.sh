#!/usr/bin/env bash
# The GitHub action's step: runs $SCENARIOS with $ARGUMENTS on kind, into $OUT. It compiles unless $PACKAGE is set.
# With $FIX true, it looks for a patch after each NO-GO.
set -euo pipefail

root=$(realpath "$(dirname "$0")/..")
# shellcheck source=scripts/install.sh
. "$root/scripts/install.sh"
# Its verdict would be published as this run's.
[ ! -e "$OUT/verdict.json" ] || lacking "$OUT holds a run already; give this step another artifact name"
[[ ${FIX:=false} =~ ^(true|false)$ ]] || lacking "fix takes true or false"

program=$root/dev
if [ -n "${PACKAGE-}" ]; then
    [ -f "$PACKAGE" ] || lacking "there is no package $PACKAGE"
    unpacked=$(mktemp -d)
    trap 'rm -rf "$unpacked"' EXIT
    case $PACKAGE in
    *.deb) dpkg --extract "$PACKAGE" "$unpacked" ;;
    *) tar --extract --file "$PACKAGE" --directory "$unpacked" ;;
    esac
    program=$(echo "$unpacked"/*/bin/peakproof)
    "$program" setup
    install_kind_packages
fi

words_of() { sed 's/^[[:space:]]*//; s/[[:space:]]*$//; /^$/d' <<<"$1"; }

# The step's result stays that of the run: a patch that nobody has merged mends nothing.
fix_run() {
    local scenario=$1 run=$2 shared
    [ -f "$run/verdict.json" ] && [ "$(jq -r .verdict "$run/verdict.json")" = no-go ] || return 0
    mapfile -t shared < <(words_of "${ARGUMENTS-}" | sed '/^--baseline$/{N;d}; /^--baseline=/d')
    "$program" fix "$scenario" --cluster kind --from "$run" --out "$run/fix" "${shared[@]}" || true
    [ ! -f "$run/fix/fix.md" ] || { echo && cat "$run/fix/fix.md"; } >>"$GITHUB_STEP_SUMMARY"
}

mapfile -t scenarios < <(words_of "${SCENARIOS?}")
mapfile -t arguments < <(words_of "${ARGUMENTS-}")
status=0
"$program" run --cluster kind --out "$OUT" "${scenarios[@]}" "${arguments[@]}" || status=$?

if [ -f "$OUT/verdict.json" ]; then
    cat "$OUT/report.md" >>"$GITHUB_STEP_SUMMARY"
    echo "verdict=$(jq -r .verdict "$OUT/verdict.json")" >>"$GITHUB_OUTPUT"
fi
if $FIX && [ ${#scenarios[@]} = 1 ]; then
    fix_run "${scenarios[0]}" "$OUT"
elif $FIX; then
    for index in "${!scenarios[@]}"; do
        for run in "$OUT/$((index + 1))"-*; do fix_run "${scenarios[index]}" "$run"; done
    done
fi
exit $status
