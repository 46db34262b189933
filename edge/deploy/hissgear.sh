#!/bin/sh
# The `hissgear` command of a field unit. It runs the release that it lies in, on the service's
# data and settings.
set -eu
release=$(dirname "$(readlink -f "$0")")
root=${release%/opt/hissgear/*}
read -r version <"$release/python-version"
python=$root/usr/bin/python$version
if [ ! -x "$python" ]; then
    echo "error: hissgear was installed for Python $version, which this system no longer has." >&2
    echo "Run the bundle's install.sh again. The data stays." >&2
    exit 1
fi

export HISSGEAR_HOME="${HISSGEAR_HOME:-$root/var/lib/hissgear}"
export HISSGEAR_SETTINGS="${HISSGEAR_SETTINGS:-$root/etc/hissgear/settings.toml}"
if [ -d "$HISSGEAR_HOME" ] && [ ! -x "$HISSGEAR_HOME" ]; then
    echo "error: only root and the group dialout may open $HISSGEAR_HOME." >&2
    echo "Put sudo before the command." >&2
    exit 1
fi
# Whoever runs this, the service must be able to change what it leaves in the data folder.
umask 002

# -S and -P keep the system's packages and the working folder off the path.
PYTHONPATH=$release/lib exec "$python" -S -P -m hissgear "$@"
