# shellcheck shell=bash
# Sourced by ./dev, which sets $root. Each function does nothing when its programs are already there.
: "${root:?}"

cache=$HOME/.cache/peakproof
[[ ${XDG_CACHE_HOME-} != /* ]] || cache=$XDG_CACHE_HOME/peakproof
tools=$cache/env
linters=$cache/lint

lacking() {
    echo "dev: $*" >&2
    exit 4
}

conda_client() {
    command -v micromamba || command -v mamba ||
        lacking "micromamba is needed to install the pinned toolchain. Get it from" \
            "https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html and try again."
}

# install_environment FILE PREFIX. Checkouts share a prefix, so it is added to and never made afresh.
install_environment() {
    local file=$1 prefix=$2 action=create client marker
    marker=$prefix/installed-$(sha256sum <"$file" | cut -c 1-16)
    [ -e "$marker" ] && return
    [ -d "$prefix/conda-meta" ] && action=install
    client=$(conda_client)
    echo "dev: installing from conda-forge into $prefix: $(sed -n 's/^  - //p' "$file" | xargs)" >&2
    "$client" "$action" --yes --quiet --no-rc --prefix "$prefix" --file "$file" >&2
    rm -f "$prefix"/installed-*
    touch "$marker"
}

install_tools() {
    [ "$(uname -s)" = Linux ] || lacking "peakproof runs on Linux only."
    install_environment "$root/environment.yml" "$tools"
}

install_python() {
    install_environment "$root/scripts/python.yml" "$cache/python"
}

# With the example's requirements, whose types it reads.
install_mypy() {
    local example=$root/examples/python marker
    install_python
    marker=$cache/mypy/installed-$(cat "$root/scripts/python.yml" "$example"/requirements*.txt | sha256sum | cut -c 1-16)
    [ -e "$marker" ] && return
    echo "dev: installing mypy from PyPI into $cache/mypy" >&2
    "$cache/python/bin/python" -m venv --clear "$cache/mypy"
    "$cache/mypy/bin/pip" install --quiet --disable-pip-version-check --requirement "$example/requirements-dev.txt" >&2
    touch "$marker"
}

install_linters() {
    install_environment "$root/scripts/linters.yml" "$linters"
    install_environment "$root/scripts/typescript.yml" "$cache/typescript"
}

install_debian_packages() {
    local package missing=() as_root=()
    for package in "$@"; do
        dpkg-query --show --showformat '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
    done
    [ ${#missing[@]} = 0 ] && return
    command -v apt-get >/dev/null || lacking "install these with your package manager: ${missing[*]}"
    [ "$(id -u)" = 0 ] || as_root=(sudo)
    echo "dev: installing with apt-get: ${missing[*]}" >&2
    "${as_root[@]}" apt-get update -qq >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends --no-remove \
        "${missing[@]}" >/dev/null
}

# unpack_debian_program PACKAGE PROGRAM: needs no root.
unpack_debian_program() {
    local work
    echo "dev: unpacking $2 into $tools/bin" >&2
    work=$(mktemp -d)
    (cd "$work" && apt-get download -qq -o APT::Sandbox::User=root "$1" && dpkg --extract ./*.deb .) ||
        lacking "cannot fetch $1; run apt-get update, or install it with your package manager"
    mkdir -p "$tools/bin"
    find "$work" -type f -path "*bin/$2" -exec mv {} "$tools/bin/" \;
    rm -rf "$work"
}

# Unpacked, not installed: the package would start a server on this machine.
install_pgbouncer() {
    [ -x "$tools/bin/pgbouncer" ] || command -v pgbouncer >/dev/null || ! command -v apt-get >/dev/null && return
    install_debian_packages libevent-dev libc-ares-dev
    unpack_debian_program pgbouncer pgbouncer
}

# Just the shell of the built-in images.
install_kind_packages() {
    [ -x "$tools/bin/busybox" ] || command -v busybox >/dev/null || unpack_debian_program busybox-static busybox
}

# Without root there is only kind.
# Goes by program, not package: Docker's own containerd.io package conflicts with Debian's containerd.
install_cluster_packages() {
    local pair missing=()
    if [ "$(id -u)" != 0 ]; then
        install_kind_packages
        return
    fi
    for pair in containerd:containerd runc:runc iptables:iptables nft:nftables ip:iproute2 busybox:busybox-static; do
        command -v "${pair%:*}" >/dev/null || missing+=("${pair#*:}")
    done
    [ -e /usr/lib/cni/ptp ] || [ -e /usr/libexec/cni/ptp ] || [ -e /opt/cni/bin/ptp ] || missing+=(containernetworking-plugins)
    install_debian_packages "${missing[@]}"
}

# install_packages_for ARGS...: for `peakproof ARGS...`. Debian's containerd starts a service, so only the embedded
# cluster gets it.
install_packages_for() {
    case " ${*//=/ } " in
    *' --help '* | *' -h '* | *' --dry-run '* | *' --context '*) ;;
    ' run '* | ' headroom '* | ' cluster up '*)
        if [[ " ${*//=/ } " == *' --cluster embedded '* ]]; then
            install_cluster_packages
        elif [[ " ${*//=/ } " == *' --cluster kind '* ]] || timeout 10 docker ps >/dev/null 2>&1; then
            install_kind_packages
        else
            install_cluster_packages
        fi
        ;;
    esac
}
