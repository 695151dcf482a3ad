#!/usr/bin/env bash
# with-engine.sh COMMAND...: runs COMMAND beside a private Docker engine that holds a kind node image, and removes both
# afterwards. It needs root, Debian's packages and no registry. COMMAND has no route out.
set -euo pipefail

here=$(dirname "$(realpath "$0")")
root=$(realpath "$here/../..")
# shellcheck source=scripts/install.sh
. "$root/scripts/install.sh"
# shellcheck source=tests/kind/node-image.sh
. "$here/node-image.sh"

store=$cache/kind-fixture
export PATH=$tools/bin:$PATH:/usr/sbin:/sbin:$store/docker/usr/sbin:$store/docker/usr/bin

# Unpacked, not installed: the package would start an engine on the host.
fetch_engine() {
    command -v dockerd >/dev/null && return
    echo "with-engine: unpacking Debian's docker.io and tini into $store/docker" >&2
    (cd "$work" && apt-get download -qq -o APT::Sandbox::User=root docker.io tini)
    for package in "$work"/*.deb; do dpkg --extract "$package" "$work/unpacked"; done
    mv "$work/unpacked" "$store/docker"
}

start_engine() {
    local folder
    # Docker and its containerd write to both.
    for folder in /etc /opt; do
        mkdir -p "/run/overlay$folder"/{upper,work}
        mount -t overlay overlay -o "lowerdir=$folder,upperdir=/run/overlay$folder/upper,workdir=/run/overlay$folder/work" "$folder"
    done
    # Nodes unpack gigabytes, and each container that ends has the disk under it flushed.
    mkdir "$work/docker"
    mount -t tmpfs -o size=90% tmpfs "$work/docker"
    echo '{}' >/run/daemon.json
    dockerd --config-file /run/daemon.json --host "$DOCKER_HOST" --data-root "$work/docker" --exec-opt native.cgroupdriver=cgroupfs \
        --add-runtime held-capabilities="$here/runc-with-held-capabilities.sh" --default-runtime held-capabilities \
        >"$work/dockerd.log" 2>&1 &
    timeout 60 sh -c 'until docker ps >/dev/null 2>&1; do sleep 0.1; done' || {
        cat "$work/dockerd.log" >&2
        lacking "the private Docker engine did not start"
    }
}

inside() {
    unset DOCKER_CONTEXT DOCKER_TLS_VERIFY {http,https,all}_proxy {HTTP,HTTPS,ALL}_PROXY
    export DOCKER_HOST=unix:///run/docker.sock DOCKER_CONFIG=$work/client XDG_STATE_HOME=$work/state
    export KIND_EXPERIMENTAL_PROVIDER=docker PEAKPROOF_KIND_NODE_IMAGE=peakproof/node:test
    start_engine
    import_node_image "$PEAKPROOF_KIND_NODE_IMAGE"
    local status=0
    "$@" || status=$?
    echo "$status" >"$work/status"
}

outside() {
    [ $# -gt 0 ] || lacking "usage: with-engine.sh COMMAND..."
    [ "$(id -u)" = 0 ] || lacking "the private engine needs root"
    [ -x "$root/build/bin/sandboxed" ] || "$root/dev" build sandboxed
    mkdir -p "$store"
    touch "$store/installed-by-dev" # For `peakproof purge`.
    work=$(mktemp -d -p "$store" run-XXXXXX)
    trap 'rm -rf "$work"' EXIT
    {
        flock 9
        fetch_engine
        build_base_system
    } 9>"$store/lock"
    "$root/build/bin/sandboxed" "$0" --inside "$work" "$@"
    exit "$(cat "$work/status" 2>/dev/null || echo 4)"
}

if [ "${1-}" = --inside ]; then
    work=$2
    shift 2
    inside "$@"
else
    outside "$@"
fi
