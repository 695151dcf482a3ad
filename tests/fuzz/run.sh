#!/usr/bin/env bash
# Run through ./dev: run.sh BUILD_FOLDER [SECONDS [TARGET...]]. Corpora, logs and findings stay in BUILD_FOLDER/fuzz.
set -euo pipefail

fuzzer=$1/bin/peakproof-fuzz work=$1/fuzz seconds=${2-10} status=0
targets=("${@:3}")
[[ $seconds =~ ^[1-9][0-9]*$ ]] || {
    echo "usage: ./dev fuzz [SECONDS [TARGET...]]" >&2
    exit 3
}
if [ ${#targets[@]} = 0 ]; then
    listed=$("$fuzzer")
    mapfile -t targets <<<"$listed"
fi

for target in "${targets[@]}"; do
    mkdir -p "$work/$target"
    if "$fuzzer" "$target" "$work/$target" -max_total_time="$seconds" -timeout=25 -artifact_prefix="$work/$target-" \
        >"$work/$target.log" 2>&1; then
        echo "$target: $(grep '^Done' "$work/$target.log")"
    else
        echo "$target: FAILED; see $work/$target.log"
        grep -E -m 3 'what\(\)|runtime error|Assertion|ERROR|written to' "$work/$target.log" || true
        status=1
    fi
done
exit $status
