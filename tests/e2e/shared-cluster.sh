#!/usr/bin/env bash
# shared-cluster.sh PEAKPROOF LINK up|down: the kept cluster of the [shared] cases. LINK leads to its state folder.
set -euo pipefail
peakproof=$1 link=$2

# Also before `up`, in case the last tests were interrupted.
if [ -d "$link" ]; then
    XDG_STATE_HOME=$link "$peakproof" cluster down
    rm -rf "$(readlink "$link")"
fi
rm -f "$link"
[ "$3" = up ] || exit 0

ln -s "$(mktemp -d)" "$link"
# Each node offers the machine's cores to be requested, and the runs need that many.
mapfile -t shape < <(sed 's/^/--/; s/_/-/g' "$(dirname "$0")/shared-cluster.shape")
XDG_STATE_HOME=$link "$peakproof" cluster up --cluster embedded "${shape[@]}"
