#!/bin/sh
# Run by Raspberry Pi OS from the card's boot partition. With no keyboard or screen, that
# partition is the only place to leave the outcome where any computer can read it.
bundle=$(dirname "$0")
boot=$(dirname "$bundle")
{
    sh "$bundle/install.sh" "$@" &&
        /usr/local/bin/hissgear address --label "$boot/hissgear-label.html" >/dev/null
} >"$boot/hissgear-install.txt" 2>&1
sync
