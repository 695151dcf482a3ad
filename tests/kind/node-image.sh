# shellcheck shell=bash
# Sourced by with-engine.sh: a kind node image from Debian's packages and the pinned Kubernetes.
# shellcheck disable=SC2154 # here, root, store, tools and work are the caller's.

base_packages=containerd,runc,containernetworking-plugins,iptables,nftables,jq,conntrack,iproute2,procps,mount
search_path='ENV PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin'

base_system() { echo "$store/base-$(cksum <<<"$base_packages" | cut -d' ' -f1).tar"; }

# The one step that needs the network.
build_base_system() {
    [ -f "$(base_system)" ] && return
    install_debian_packages mmdebstrap
    echo "with-engine: building a Debian system for the node image" >&2
    local sources=(/etc/apt/sources.list.d/debian.sources)
    [ -f "${sources[0]}" ] || sources=()
    mmdebstrap --quiet --variant=essential --include="$base_packages" bookworm "$work/base.tar" "${sources[@]}"
    mv "$work/base.tar" "$(base_system)"
}

unpack_base_system() {
    mkdir "$1"
    tar --extract --file "$(base_system)" --directory "$1" --exclude=./usr/share/{doc,locale,man} "${@:2}"
}

# The images that kubeadm asks for are one file system under several names, so a node unpacks it once.
save_kubernetes_images() {
    local archive=$1 parts=$work/parts container name entrypoint
    shift
    unpack_base_system "$parts" --exclude=./usr/lib/cni --exclude='./usr/bin/containerd*' --exclude=./usr/bin/ctr
    cp "$tools"/bin/{kube-apiserver,kube-controller-manager,kube-scheduler,kube-proxy,etcd,coredns} "$parts/usr/local/bin"
    tar --create --directory "$parts" . | docker import --change "$search_path" - parts >/dev/null
    container=$(docker create --entrypoint true parts)
    for name in "$@"; do
        # CoreDNS 1.8 cannot read the cache settings in kubeadm's Corefile, and a pipe cannot be read again.
        case $name in
        */coredns:*) entrypoint='["sh", "-c", "sed -e /cache/,/}/d -e /reload/d /etc/coredns/Corefile | coredns -conf stdin"]' ;;
        *) entrypoint='["sleep", "infinity"]' ;;
        esac
        docker commit --change "ENTRYPOINT $entrypoint" "$container" "$name" >/dev/null
    done
    docker save --output "$archive" "$@"
    docker rm "$container" >/dev/null
    docker rmi parts "$@" >/dev/null
}

pack_node() {
    local files=$work/node version names
    version=$(kubeadm version -o short)
    mapfile -t names < <(kubeadm config images list --kubernetes-version "$version" 2>/dev/null)
    unpack_base_system "$files"
    cp -r "$here/node" "$files/kind"
    save_kubernetes_images "$files/kind/images.tar" "${names[@]}"
    cp "$tools"/bin/{kubelet,kubectl} "$files/usr/local/bin"
    cp "$tools/bin/kubeadm" "$files/kind"
    mkdir -p "$files/opt/cni"
    ln -s /usr/lib/cni "$files/opt/cni/bin"
    ln -s /kind/kubeadm.sh "$files/usr/local/bin/kubeadm"
    echo "$version" >"$files/kind/version"
    sed -i "s|PAUSE_IMAGE|$(printf '%s\n' "${names[@]}" | grep /pause:)|" "$files/kind/containerd.toml"
    tar --create --file "$1" --directory "$files" .
}

import_node_image() {
    local archive
    archive=$store/node-$(cat "$here/node-image.sh" "$root/environment.yml" <(find "$here/node" -type f -print0 | sort -z | xargs -0 cat) |
        cksum | cut -d' ' -f1).tar
    {
        flock 9
        if [ ! -f "$archive" ]; then
            echo "with-engine: building the node image" >&2
            pack_node "$work/node.tar"
            rm -f "$store"/node-*.tar
            mv "$work/node.tar" "$archive"
        fi
        docker import --change 'ENTRYPOINT ["/kind/init.sh"]' --change "$search_path" "$archive" "$1" >/dev/null
    } 9>"$store/lock"
}
