#!/usr/bin/env bash
# The GitHub action's step: runs $SCENARIOS with $ARGUMENTS on kind, into $OUT. It compiles unless $PACKAGE is set.
set -euo pipefail

root=$(realpath "$(dirname "$0")/..")
# shellcheck source=scripts/install.sh
. "$root/scripts/install.sh"
# Its verdict would be published as this run's.
[ ! -e "$OUT/verdict.json" ] || lacking "$OUT holds a run already; give this step another artifact name"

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

mapfile -t words < <(printf '%s\n' "$SCENARIOS" "${ARGUMENTS-}" | sed 's/^[[:space:]]*//; s/[[:space:]]*$//; /^$/d')
status=0
"$program" run --cluster kind --out "$OUT" "${words[@]}" || status=$?

if [ -f "$OUT/verdict.json" ]; then
    cat "$OUT/report.md" >>"$GITHUB_STEP_SUMMARY"
    echo "verdict=$(jq -r .verdict "$OUT/verdict.json")" >>"$GITHUB_OUTPUT"
fi
exit $status
