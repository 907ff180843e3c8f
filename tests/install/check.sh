#!/bin/sh
# Installs a clone of the last commit, deletes its source and build folders, and runs a program
# split on what is left. Usage: check.sh prefix|deb [PROGRAM...]
#
#   prefix  `meson install` to a scratch prefix; also DESTDIR and uninstall
#   deb     scripts/package and dpkg, as root, on overlays that only this script sees
#
# The program is tests/suites/clblast_routines.py unless another is named.
set -eu
root=$(cd "$(dirname "$0")/../.." && pwd)

skip() {
    echo "skipped: $*"
    exit 77
}

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

files_in() {
    (cd "$1" && find . ! -type d | sort)
}

runs_split() {
    yokecl=$1 samples=$2
    shift 2
    "$yokecl" config check "$samples/two-pocl-devices.yaml" >config.yaml
    sed -i 's/^split: auto/split: always/' config.yaml
    "$yokecl" run --config config.yaml --report report.json -- "$@"
    python3 - <<'END'
import json
kernels = json.load(open("report.json"))["kernels"]
assert any(k["split"] and min(k["work_groups"].values()) > 0 for k in kernels), kernels
END
}

runs_cuda() {
    "$1" cc -O2 "$2/saxpy.cu" -o saxpy
    runs_split "$1" "$2" ./saxpy
}

offers_yokecl() {
    clinfo -l | grep -q 'Device.*YokeCL' || fail "the loader does not list YokeCL's device"
}

check_prefix() {
    prefix="$work/a prefix"
    meson setup build source --prefix "$prefix" -Dtests=false -Dbuildtype=plain >log
    meson install -C build --destdir "$work/staged" >log
    [ ! -e "$prefix" ] || fail "installing with DESTDIR wrote to the prefix"
    meson install -C build >log
    [ "$(files_in "$prefix")" = "$(files_in "staged$prefix")" ] || fail "DESTDIR gives other files"
    ninja -C build uninstall >log
    [ ! -e "$prefix" ] || [ -z "$(files_in "$prefix")" ] || fail "uninstalling left files"

    meson install -C build >log
    rm -rf source build staged
    [ -f "$prefix/include/yokecl/members.h" ] || fail "the header is not installed"
    runs_split "$prefix/bin/yokecl" "$prefix/share/doc/yokecl/examples" "$@"
    "$(find "$prefix" -name nvcc)" --version >log
    runs_cuda "$prefix/bin/yokecl" "$prefix/share/doc/yokecl/examples"
    OCL_ICD_VENDORS="$prefix/etc/OpenCL/vendors" offers_yokecl
    test -s "$prefix/share/man/man1/yokecl.1"
    test -s "$prefix/share/bash-completion/completions/yokecl"
    test -s "$prefix/share/zsh/site-functions/_yokecl"
}

check_deb() {
    package=$(source/scripts/package packages 2>log) || fail "$(tail log)"
    rm -rf source
    mkdir overlays
    mount -t tmpfs overlays overlays
    trap 'umount -l "$work/overlays"; rm -rf "$work"' EXIT
    for folder in usr etc var; do
        mkdir "overlays/$folder" "overlays/$folder.work"
        mount -t overlay overlay "/$folder" -o \
            "lowerdir=/$folder,upperdir=$work/overlays/$folder,workdir=$work/overlays/$folder.work"
    done

    dpkg -i "$package"
    runs_split /usr/bin/yokecl /usr/share/doc/yokecl/examples "$@"
    runs_cuda /usr/bin/yokecl /usr/share/doc/yokecl/examples
    offers_yokecl

    # Emptying the .icd file is a way to turn a driver off, and an upgrade must respect it.
    icd=/etc/OpenCL/vendors/yokecl.icd
    : >"$icd"
    dpkg -i "$package"
    [ ! -s "$icd" ] || fail "an upgrade replaced $icd"
    dpkg --purge yokecl
    if [ -e "$icd" ] || [ -e /usr/bin/yokecl ]; then fail "purging left files"; fi
}

case ${1-} in
prefix) ;;
deb)
    unshare --mount true 2>/dev/null || skip "it needs root, for a mount namespace"
    exec unshare --mount "$0" deb-in-namespace "$(readlink /proc/self/ns/mnt)" "$@"
    ;;
deb-in-namespace)
    [ "$(readlink /proc/self/ns/mnt)" != "$2" ] || fail "no mount namespace was made"
    shift 2
    ;;
*)
    echo "usage: $0 prefix|deb [PROGRAM...]" >&2
    exit 2
    ;;
esac
way=$1
shift
[ $# -gt 0 ] || set -- /usr/bin/python3 "$root/tests/suites/clblast_routines.py"
[ -e "$root/.git" ] || skip "this is not a git checkout"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
git clone -q "$root" source
unset OCL_ICD_VENDORS OCL_ICD_FILENAMES YOKECL_CONFIG YOKECL_FRONTEND
export POCL_DEVICES="basic pthread" POCL_MAX_PTHREAD_COUNT=1 POCL_WORK_GROUP_SPECIALIZATION=0
export XDG_CONFIG_HOME="$work" XDG_CACHE_HOME="$work"
"check_$way" "$@"
echo "ok: installed by way of a $way"
