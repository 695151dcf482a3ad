#!/bin/bash
# Does for a test node what systemd and kindnetd do for a stock one.
set -u

# The kubelet would otherwise change these for the whole machine.
shield_kernel_settings() {
    local name value
    while read -r name value; do
        echo "$value" >"/run/${name##*/}"
        mount --bind "/run/${name##*/}" "/proc/sys/$name" || exit
    done <<EOF
vm/overcommit_memory 1
vm/panic_on_oom 0
kernel/panic 10
kernel/panic_on_oops 1
kernel/keys/root_maxkeys 1000000
kernel/keys/root_maxbytes 25000000
EOF
}

# Loose in the root, each thread of containerd and the kubelet would weigh as much as half the pods together.
# On cgroup v2 the root could not pass its controllers on, either.
leave_root_cgroup() {
    local root=/sys/fs/cgroup
    [ -f $root/cgroup.controllers ] || root=$root/cpu
    mkdir $root/system
    echo $$ >$root/system/cgroup.procs
    [ -f $root/cgroup.controllers ] && sed 's/[a-z_]\+/+&/g' $root/cgroup.controllers >$root/cgroup.subtree_control
}

# The node whose address ends in N has the pods of 10.244.N.0/24, so routes need no discovery.
set_up_pod_network() {
    local address other
    address=$(ip -4 -brief address show eth0 | awk '{ sub("/.*", "", $3); print $3 }')
    for other in {2..20}; do
        [ "$other" = "${address##*.}" ] || ip route add "10.244.$other.0/24" via "${address%.*}.$other"
    done
    mkdir -p /etc/cni/net.d
    cat >/etc/cni/net.d/pods.conflist <<EOF
{"cniVersion": "0.4.0", "name": "pods", "plugins": [{"type": "ptp",
  "ipam": {"type": "host-local", "subnet": "10.244.${address##*.}.0/24", "routes": [{"dst": "0.0.0.0/0"}]}}]}
EOF
}

# Docker's resolver is on the node's loopback, so pods reach it under the gateway's address.
give_pods_a_way_out() {
    local gateway
    gateway=$(ip -4 route show default | cut -d' ' -f3)
    iptables-save | sed -e "s/-d 127.0.0.11/-d $gateway/" -e "s/--to-source :53/--to-source $gateway:53/" \
        -e 's/-A OUTPUT \(.*\) -j DOCKER_OUTPUT/\0\n-A PREROUTING \1 -j DOCKER_OUTPUT/' \
        -e 's/p -j DNAT --to-destination 127.0.0.11/p --dport 53 -j DNAT --to-destination 127.0.0.11/' | iptables-restore
    sed "s/127.0.0.11/$gateway/" /etc/resolv.conf >/run/resolv.conf
    cat /run/resolv.conf >/etc/resolv.conf
    iptables -t nat -A POSTROUTING -s 10.244.0.0/16 ! -d 10.244.0.0/16 -m addrtype ! --dst-type LOCAL -j MASQUERADE
}

run_kubelet() {
    local flags=/var/lib/kubelet/kubeadm-flags.env config=/var/lib/kubelet/config.yaml
    [ -f $flags ] && [ -f $config ] || return
    # shellcheck disable=SC2046 # The file holds several arguments.
    kubelet --config $config --kubeconfig /etc/kubernetes/kubelet.conf \
        --bootstrap-kubeconfig /etc/kubernetes/bootstrap-kubelet.conf $(cut -d'"' -f2 $flags) \
        --cgroup-driver cgroupfs --cgroup-root / --oom-score-adj 0 --max-open-files "$(ulimit -Hn)"
}

mount --make-rshared /
leave_root_cgroup
shield_kernel_settings
set_up_pod_network
give_pods_a_way_out
containerd --config /kind/containerd.toml >/var/log/containerd.log 2>&1 &
ctr --namespace k8s.io images import /kind/images.tar >/dev/null
# A stock node's provisioner makes volumes that any user can write.
while sleep 0.3; do chmod 777 /tmp/hostpath_pv/* 2>/dev/null; done &
echo "Reached target Multi-User System" # kind waits for these words.
while sleep 0.3; do run_kubelet >>/var/log/kubelet.log 2>&1; done
