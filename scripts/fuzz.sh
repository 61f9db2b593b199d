#!/usr/bin/env bash
# fuzz.sh SECONDS [TARGET...]: fuzzes each target, by default all, for SECONDS. Stops at the first failure.
set -euo pipefail
cd "$(dirname "$0")/.."

if ! cargo fuzz --version >/dev/null 2>&1; then
    echo "Installing cargo-fuzz"
    cargo install --locked --debug cargo-fuzz
fi

seconds=$1
shift
targets=("$@")
((${#targets[@]})) || mapfile -t targets < <(cargo fuzz list)

for target in "${targets[@]}"; do
    corpus=target/fuzz/corpus/$target
    mkdir -p "$corpus"
    if [[ $target == document ]]; then
        find e2e/conformance/cases -name '*.k[tj][rb]' -size -7k | while IFS= read -r seed; do
            cp "$seed" "$corpus/${seed//\//-}"
        done
    else
        while IFS= read -r seed; do
            printf %s "$seed" >"$corpus/seed-$(cksum <<<"$seed" | cut -d' ' -f1)"
        done <"fuzz/seeds/$target.txt"
    fi
    # Stable Rust has no sanitizers. An unoptimised build still catches panics and overflows, and compiles much faster.
    cargo fuzz run --sanitizer none --dev --strip-dead-code --target-dir target/fuzz "$target" "$corpus" -- \
        -max_total_time="$seconds" -timeout=60 -artifact_prefix="target/fuzz/$target-"
done
