#!/bin/sh
# Installs or upgrades hissgear on 64-bit Raspberry Pi OS. It needs no network and no pip, keeps
# the data and the settings, and can be run again at any time.
#
#     sudo sh install.sh [--no-start] [--root FOLDER]
#
# --no-start leaves the services for the next boot. --root installs into a system image.
set -eu
umask 022

bundle=$(cd "$(dirname "$0")" && pwd)
root=
start=yes
NEEDED_MB=300

fail() {
    printf 'error: %s\n%s\n' "$1" "$2" >&2
    exit 1
}

read_options() {
    while [ $# -gt 0 ]; do
        if [ "$1" = --no-start ]; then
            start=no
        elif [ "$1" = --root ] && [ -d "${2:-}" ]; then
            root=$(cd "$2" && pwd -P)
            start=no
            shift
        else
            echo "usage: sudo sh install.sh [--no-start] [--root FOLDER]" >&2
            exit 2
        fi
        shift
    done
    home=$root/opt/hissgear
    settings=$root/etc/hissgear/settings.toml
    python=$root/usr/bin/python3
}

check_system() {
    reflash="Flash the card with Raspberry Pi OS (64-bit), Bookworm or Trixie, and try again."
    [ -x "$python" ] || fail "this system has no Python 3." "$reflash"
    # Python is asked, not uname: the 32-bit system runs on a 64-bit kernel on a Pi 4 or 5.
    platform=$("$python" -I -c 'import sysconfig; print(sysconfig.get_config_var("MULTIARCH"))')
    case $platform in
        aarch64-linux-gnu) ;;
        arm-*) fail "this system is 32-bit, and onnxruntime exists only for 64-bit." "$reflash" ;;
        *) fail "this bundle is for a Raspberry Pi, and this system is $platform." \
            "Copy the bundle to the unit, and run install.sh there." ;;
    esac
    version=$("$python" -I -c 'import sys; print("%d.%d" % sys.version_info[:2])')
    [ -f "$bundle/python$version.txt" ] ||
        fail "this bundle has no libraries for this system's Python $version." "$reflash"
    [ -n "$root" ] || [ "$(id -u)" = 0 ] ||
        fail "installing needs root." "Run: sudo sh $0"
}

check_bundle() {
    echo "Checking the bundle..."
    (cd "$bundle" && sha256sum --check --quiet --strict SHA256SUMS >&2) ||
        fail "the bundle is damaged or incomplete. Nothing was changed." \
            "Copy the whole folder again, and eject the stick or card before pulling it out."
}

remove_unused_releases() {
    for folder in "$home"/release-*; do
        [ "$folder" = "$(readlink -f "$home/current")" ] || rm -rf "$folder"
    done
}

# The new release is unpacked beside the running one, which stays until the switch.
unpack_release() {
    mkdir -p "$home"
    exec 9<"$home"
    flock --nonblock 9 || fail "another install is running." "Wait for it to finish."
    trap remove_unused_releases EXIT
    remove_unused_releases
    [ "$(df --output=avail --block-size=1M "$home" | tail -n 1)" -ge $NEEDED_MB ] ||
        fail "the card has less than $NEEDED_MB MB free. Nothing was changed." \
            "Delete files that you no longer need, and try again."

    echo "Unpacking for Python $version..."
    release=$(mktemp -d "$home/release-XXXXXX")
    chmod 755 "$release"
    while read -r wheel; do
        "$python" -I -m zipfile --extract "$bundle/wheels/$wheel" "$release/lib"
    done <"$bundle/python$version.txt"
    # The libraries' own tests are a third of their Python files.
    rm -rf "$release"/lib/numpy/tests "$release"/lib/numpy/*/tests "$release"/lib/pywt/tests
    # The service cannot write here, so it would otherwise compile everything at every start.
    "$python" -I -m compileall -qq -j 0 --invalidation-mode unchecked-hash "$release/lib"
    echo "$version" >"$release/python-version"
    install -m 755 "$bundle/hissgear.sh" "$release/hissgear"
}

try_release() {
    echo "Testing the model and the settings on this unit..."
    unchanged="this release was not installed, for the reason above."
    if [ -f "$bundle/model.onnx" ]; then set -- --model "$bundle/model.onnx"; fi
    "$release/hissgear" model show "$@" >/dev/null || fail "$unchanged" "Nothing was changed."
    if [ -f "$settings" ]; then set -- "$settings"; else set -- "$bundle/settings.toml"; fi
    HISSGEAR_HOME=$release/trial "$release/hissgear" address --config "$1" >/dev/null ||
        fail "$unchanged" "Nothing was changed."
    rm -rf "$release/trial"
}

# Renamed into place, so that a power cut leaves no half-written file.
put() {
    install -D -m 644 "$1" "$2.partial"
    sync "$2.partial"
    mv "$2.partial" "$2"
}

install_system_files() {
    # The list leaves out the hidden files that macOS adds to a FAT card.
    sed -n 's|^[0-9a-f]*  system/||p' "$bundle/SHA256SUMS" | while read -r file; do
        put "$bundle/system/$file" "$root/$file"
    done
    systemd-sysusers --root="$root/" "$root/etc/sysusers.d/hissgear.conf"
    if [ "$(id -u)" = 0 ]; then
        systemd-tmpfiles --root="$root/" --create "$root/etc/tmpfiles.d/hissgear.conf"
    fi

    if [ ! -f "$settings" ]; then
        put "$bundle/settings.toml" "$settings"
    elif ! cmp -s "$bundle/settings.toml" "$settings"; then
        put "$bundle/settings.toml" "$settings.new"
        echo "This unit keeps its own settings. The bundle's are in $settings.new"
    fi
}

switch_release() {
    sync --file-system "$release"
    ln -sfn "$(basename "$release")" "$home/next"
    mv -T "$home/next" "$home/current"
    mkdir -p "$root/usr/local/bin"
    ln -sfn ../../../opt/hissgear/current/hissgear "$root/usr/local/bin/hissgear"
    if [ -f "$bundle/model.onnx" ]; then
        "$release/hissgear" model install "$bundle/model.onnx"
    fi
    systemctl --root="$root/" --quiet enable hissgear.service hissgear-hotspot.service
    sync --file-system "$release"
}

start_services() {
    # Draws the token and the password now, or the services and the label could each draw one.
    "$release/hissgear" address >/dev/null
    systemctl daemon-reload
    systemctl restart systemd-journald.service
    udevadm control --reload
    udevadm trigger --subsystem-match=tty --subsystem-match=iio
    systemctl restart hissgear.service ||
        fail "hissgear is installed, but did not start." "See why with: journalctl -u hissgear"
    # Last, and not waited for: the hotspot ends a login that came in over Wi-Fi.
    systemctl restart --no-block hissgear-hotspot.service
}

unset HISSGEAR_HOME HISSGEAR_SETTINGS
read_options "$@"
check_system
check_bundle
unpack_release
try_release
install_system_files
switch_release
if [ $start = yes ]; then
    start_services
    echo "hissgear is running. For the page's address, type: hissgear address"
else
    echo "hissgear is installed, and starts at the next boot."
fi
