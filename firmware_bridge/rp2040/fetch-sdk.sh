#!/bin/sh
# Unpacks the Pico SDK and TinyUSB from Debian 13's packages into the folder given.
# It uses this system's Debian mirror and an apt state of its own, so it needs no root.
set -eu

target=$(realpath -m "$1")
state="$target/apt"
# shellcheck disable=SC2016
mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' | grep -E '/debian/?$' | grep -v raspberrypi | head -n 1)
if [ -z "$mirror" ]; then
    echo "apt knows no Debian mirror. Install the Pico SDK, and set PICO_SDK_PATH." >&2
    exit 1
fi

mkdir -p "$state/lists/partial" "$state/cache/archives/partial" "$state/none"
echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror trixie main" > "$state/sources.list"
private_apt() {
    apt-get -qq -o Dir::Etc::SourceList="$state/sources.list" -o Dir::Etc::SourceParts="$state/none" \
        -o Dir::State::Lists="$state/lists" -o Dir::Cache="$state/cache" \
        -o APT::Sandbox::User="$(id -un)" -o Acquire::Languages=none "$@"
}
private_apt update
cd "$state"
private_apt download pico-sdk-source tinyusb-source
for package in ./*.deb; do
    dpkg-deb -x "$package" "$target"
done
rm -r "$state"
