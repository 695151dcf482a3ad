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
# As in on_shared_cluster(). Each node offers the machine's cores to be requested, and the runs need that many.
XDG_STATE_HOME=$link "$peakproof" cluster up --cluster embedded --nodes 3 --hpa-sync-period 2s \
    --hpa-downscale-stabilization 10s --metrics-resolution 5s
