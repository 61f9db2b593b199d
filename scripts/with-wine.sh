#!/usr/bin/env bash
# Runs a command with a temporary Wine prefix and its server, and then removes them.
set -euo pipefail

WINEPREFIX=$(mktemp -d)
# Without the overrides, Wine offers to download .NET and a browser engine. It decodes file names by the locale.
export WINEPREFIX WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml=' LC_ALL=C.UTF-8
stop_server() {
    wineserver --kill || true
    rm -rf "$WINEPREFIX"
}
trap stop_server EXIT

wineserver --persistent
wine wineboot --init >/dev/null 2>&1
library=$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll
if [[ ! -f $library ]]; then
    x86_64-w64-mingw32-gcc -shared -o "$library" "$(dirname "$0")/../e2e/windows/bcryptprimitives.c" -ladvapi32
fi
"$@"
