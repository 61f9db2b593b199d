#!/usr/bin/env bash
# `sidecar.sh build` formats the Java source and compiles it to sidecar.jar, which is committed so that Samovar builds
# without a JDK. `sidecar.sh check` lints the source and verifies that the jar matches it.
set -euo pipefail
cd "$(dirname "$0")/../server/engine/jvm/java"
export LC_ALL=C

mode=${1:?usage: sidecar.sh build|check}
libraries=/usr/share/java/janino.jar:/usr/share/java/commons-compiler.jar:/usr/share/java/js.jar:/usr/share/java/commons-vfs2.jar
mapfile -t sources < <(find src -name '*.java' | sort)
output_directory=$(mktemp -d)
trap 'rm -rf "$output_directory"' EXIT

if [[ $mode == build ]]; then
    clang-format -i "${sources[@]}"
else
    clang-format --dry-run --Werror "${sources[@]}"
fi

# The two disabled warnings are about the libraries' manifests and the age of release 8, not about the source.
javac -Xlint:all,-path,-options -Werror --release 8 -encoding UTF-8 -proc:none \
    -cp "$libraries" -d "$output_directory/classes" "${sources[@]}"

source_digest="Source-Digest: $(sha256sum "${sources[@]}" | sha256sum | cut -c1-48)"
compiler="Compiler: $(javac -version 2>&1 | grep -oE '^javac [0-9]+')"
mkdir "$output_directory/classes/META-INF"
printf '%s\n' 'Manifest-Version: 1.0' "$source_digest" "$compiler" >"$output_directory/classes/META-INF/MANIFEST.MF"
(
    cd "$output_directory/classes"
    find . -type f -printf '%P\n' | sort >../entries
    jar --create --no-manifest --no-compress --date 2000-01-01T00:00:00Z --file ../sidecar.jar @../entries
)

# Other versions of javac generate different bytecode, so they can verify only the digest of the source.
if [[ $mode == build ]]; then
    cp "$output_directory/sidecar.jar" sidecar.jar
elif ! grep -qaF "$source_digest" sidecar.jar ||
    { grep -qaF "$compiler" sidecar.jar && ! cmp -s "$output_directory/sidecar.jar" sidecar.jar; }; then
    echo "sidecar.jar does not match its source. Run scripts/sidecar.sh build" >&2
    exit 1
fi
