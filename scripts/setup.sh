#!/usr/bin/env bash
# Installs and reports the missing dependencies of `make run` (setup.sh build) or `make test` (setup.sh test).
# A second argument is a target to cross-build for, and `setup.sh wine TARGET` also installs Wine.
set -euo pipefail
cd "$(dirname "$0")/.."

missing_packages=()

# require_program PROGRAM PACKAGE: adds the Debian PACKAGE to missing_packages unless PROGRAM is installed.
require_program() {
    command -v "$1" >/dev/null || missing_packages+=("$2")
}

install_packages() {
    ((${#missing_packages[@]})) || return 0
    if ! command -v apt-get >/dev/null; then
        echo "Please install these, or your system's equivalents, and try again: ${missing_packages[*]}" >&2
        exit 1
    fi
    echo "Installing with apt-get: ${missing_packages[*]}"
    local as_root=(env DEBIAN_FRONTEND=noninteractive)
    ((EUID == 0)) || as_root=(sudo "${as_root[@]}")
    "${as_root[@]}" apt-get update -qq
    if [[ ${missing_packages[*]} == *dovecot* && ! -x /usr/sbin/dovecot ]]; then
        # Debian would start Dovecot on all interfaces. The tests start their own instance on loopback.
        echo "Masking the system service dovecot. To use it, run: systemctl unmask dovecot.service dovecot.socket"
        "${as_root[@]}" mkdir -p /etc/systemd/system
        for unit in dovecot.service dovecot.socket; do
            "${as_root[@]}" ln -sf /dev/null "/etc/systemd/system/$unit"
        done
    fi
    "${as_root[@]}" apt-get install -y -qq --no-install-recommends "${missing_packages[@]}" >/dev/null
}

# install_conda_package NAME PROGRAM: installs conda-forge's NAME in target/conda/NAME unless its bin/PROGRAM exists.
install_conda_package() {
    [[ -x target/conda/$1/bin/$2 ]] && return 0
    if ! command -v micromamba >/dev/null; then
        echo "The tests need $1 from conda-forge. Please install micromamba and try again: https://mamba.readthedocs.io" >&2
        exit 1
    fi
    echo "Installing $1 from conda-forge in target/conda/$1"
    micromamba create --quiet --yes --prefix "$PWD/target/conda/$1" --override-channels --channel conda-forge "$1"
}

for target in wasm32-unknown-unknown ${2:+"$2"}; do
    if [[ ! -d "$(rustc --print target-libdir --target "$target")" ]]; then
        echo "Installing Rust's $target target"
        rustup target add "$target"
    fi
done
require_program cc build-essential

if [[ ${2:-} == x86_64-pc-windows-gnu ]]; then
    require_program x86_64-w64-mingw32-gcc gcc-mingw-w64-x86-64-win32
    require_program nasm nasm
fi
if [[ ${1:-build} == wine ]]; then
    command -v wine >/dev/null || missing_packages+=(wine wine64)
    python3 -c "import ensurepip" 2>/dev/null || missing_packages+=(python3-venv)
fi

if [[ ${1:-build} == test ]]; then
    for component in clippy:clippy fmt:rustfmt; do
        if ! cargo "${component%:*}" --version >/dev/null 2>&1; then
            echo "Installing Rust's ${component#*:}"
            rustup component add "${component#*:}"
        fi
    done
    if ! node -e 'process.exit(+(parseInt(process.versions.node) < 26))' 2>/dev/null; then
        echo "The browser tests need Node.js 26 or later: https://nodejs.org" >&2
        exit 1
    fi
    PATH=$PATH:/usr/sbin
    require_program git git
    require_program chromium chromium
    require_program firefox-esr firefox-esr
    require_program /usr/bin/time time
    require_program sqlite3 sqlite3
    require_program openssl openssl
    require_program soffice libreoffice-calc-nogui
    python3 -c "import ensurepip" 2>/dev/null || missing_packages+=(python3-venv)
    require_program shellcheck shellcheck
    require_program mariadbd mariadb-server
    require_program pgbouncer pgbouncer
    require_program /usr/lib/dovecot/imap dovecot-imapd
    require_program /usr/lib/dovecot/pop3 dovecot-pop3d
    require_program ping iputils-ping
    require_program javac default-jdk-headless
    require_program clang-format clang-format
    mapfile -t -O "${#missing_packages[@]}" missing_packages < <(scripts/test-jars.sh missing)
    compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || require_program initdb postgresql
fi
install_packages

if [[ ${1:-build} == test ]]; then
    install_conda_package mongodb mongod
    install_conda_package seaweedfs weed
fi

if [[ ${1:-build} == test && ! e2e/browser/node_modules/.package-lock.json -nt e2e/browser/package-lock.json ]]; then
    echo "Installing the browser tests' npm packages"
    npm ci --prefix e2e/browser --no-audit --no-fund
fi

if [[ ${1:-build} == test && ! target/python/installed -nt e2e/requirements.txt ]]; then
    echo "Installing Airflow with its Pentaho plugin, DuckDB, Polars, mail and file servers, and the Python linters in target/python"
    python3 -m venv target/python
    target/python/bin/pip install --quiet --no-compile --disable-pip-version-check -r e2e/requirements.txt
    touch target/python/installed
fi
