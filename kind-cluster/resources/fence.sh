#!/bin/bash
# The fence on a kind node. With no arguments it is the last CNI plug-in, which learns each pod's namespace before the
# pod can send anything. If it fails the pod does not start, so pods are fenced after a node's restart too.
set -euo pipefail
shopt -s nullglob
export PATH=$PATH:/usr/sbin:/usr/bin:/sbin:/bin

openings=/etc/peakproof-fence # A file of addresses for each namespace.
pods=/run/peakproof-fence     # A file for each address, with the namespace of the last pod to have it.

rules() {
    cat <<'RULES'
${rules}
RULES
    local key address pod name_space lists list
    while read -r key address _; do
        [[ $key != nameserver || $address == *:* ]] ||
            echo "add rule inet peakproof openings ip daddr $address meta l4proto { tcp, udp } th dport 53 accept"
    done </etc/resolv.conf
    for pod in "$pods"/*; do
        read -r name_space <"$pod"
        lists=("$openings/$name_space")
        # The metrics pod reads every run's queues.
        [ "$name_space" != peakproof-system ] || lists=("$openings"/*)
        for list in "${lists[@]}"; do
            [ ! -s "$list" ] || echo "add rule inet peakproof openings ip saddr ${pod##*/} ip daddr { $(<"$list") } accept"
        done
    done
}

lock() {
    mkdir -p $openings $pods
    exec 9<$pods
    flock 9
}

load() {
    local text
    text=$(rules)
    nft -f - <<<"$text" >&2
    # A pod address that no node has must not follow the default route.
    # shellcheck disable=SC2016 # peakproof fills it in.
    ip route replace unreachable '${pod_range}'
}

# containerd takes the first configuration by name, and reads them again when one is renamed.
join_cni() {
    local folder=/etc/cni/net.d others
    cd $folder
    [ ! -f 00-peakproof.conflist ] || return 0
    until others=(*.conflist) && [ ${#others[@]} -gt 0 ]; do sleep 0.1; done
    jq '.plugins += [{type: "peakproof-fence"}]' "${others[0]}" >peakproof.new
    mv peakproof.new 00-peakproof.conflist
}

case ${1-$CNI_COMMAND} in
install)
    lock
    load
    mkdir -p /etc/cni/net.d
    join_cni
    ;;
open) # NAMESPACE ADDRESS,ADDRESS
    lock
    if [ -n "$3" ]; then echo "$3" >"$openings/$2"; else rm -f "$openings/$2"; fi
    load
    ;;
resolve) # NAME...
    for name in "${@:2}"; do
        timeout 10 getent ahostsv4 -- "$name" | while read -r address _; do echo "$name $address"; done &
    done
    wait
    ;;
ADD)
    { read -r address && read -r result; } < <(jq -rc '.prevResult | .ips[0].address, .')
    [[ $CNI_ARGS =~ K8S_POD_NAMESPACE=([^;]+) ]]
    lock
    echo "${BASH_REMATCH[1]}" >"$pods/${address%/*}"
    load
    echo "$result"
    ;;
VERSION) echo '{"cniVersion": "1.0.0", "supportedVersions": ["0.3.0", "0.3.1", "0.4.0", "1.0.0", "1.1.0"]}' ;;
esac
