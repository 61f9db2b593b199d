#!/usr/bin/env bash
# dist.sh BINARY [TARGET]: packs the binary with its licences, the manual and the launchers of Pan and Kitchen, as an
# archive and as a Python wheel. Prints the path of each on a line. TARGET defaults to this machine's.
set -euo pipefail

root=$(realpath "$(dirname "$0")/..")
host=$(rustc --print host-tuple)
target=${2:-$host}
package_id=$(cargo pkgid --manifest-path "$root/server/Cargo.toml")
version=${package_id##*[@#]}
name=samovar-$version-$target
staging_directory=$root/target/dist/$name
rm -rf "$staging_directory"
mkdir -p "$staging_directory"

cp "$root/LICENSE" "$root"/README*.md "$root/CHANGELOG.md" "$root/CONTRIBUTING.md" "$staging_directory"
cp -R "$root/docs" "$staging_directory"
python3 "$root/scripts/licences.py" "$target" >"$staging_directory/THIRD-PARTY-LICENSES"
# The binary prints its completions, so it must be able to run here.
if [[ $target == "$host" ]]; then
    mkdir "$staging_directory/completions"
    "$1" completions bash >"$staging_directory/completions/samovar.bash"
    "$1" completions zsh >"$staging_directory/completions/_samovar"
    "$1" completions fish >"$staging_directory/completions/samovar.fish"
fi

if [[ $target == *windows* ]]; then
    cp "$1" "$staging_directory/samovar.exe"
    cp "$root"/assets/dist/*.bat "$staging_directory"
    archive=$staging_directory.zip
    python3 -m zipfile --create "$archive" "$staging_directory"
else
    cp "$1" "$staging_directory/samovar"
    ln -s samovar "$staging_directory/pan.sh"
    ln -s samovar "$staging_directory/kitchen.sh"
    archive=$staging_directory.tar.gz
    tar -czf "$archive" -C "$staging_directory/.." "$name"
fi
echo "$archive"
python3 "$root/scripts/build_wheel.py" "$staging_directory" "$version" "$target"
rm -rf "$staging_directory"
