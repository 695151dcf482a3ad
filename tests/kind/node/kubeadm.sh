#!/bin/sh
if [ "$1" = init ]; then
    sed -i '/^kind: InitConfiguration/a patches: {directory: /kind/patches}' /kind/kubeadm.conf
fi
exec /kind/kubeadm "$@"
