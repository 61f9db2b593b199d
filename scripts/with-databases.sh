#!/usr/bin/env bash
# Runs a command with temporary PostgreSQL and MariaDB servers on loopback, and then removes them. It exports
# SAMOVAR_TEST_POSTGRES and SAMOVAR_TEST_MYSQL as user@host:port, and starts no server whose variable is already set.
# Both offer TLS if SAMOVAR_TEST_TLS is a directory that contains server.pem and server.key.
# SAMOVAR_CLASSPATH defaults to the jars of the tests, which include the JDBC drivers of these servers.
set -euo pipefail
if (($# == 0)); then
    echo "Usage: $0 COMMAND [ARGUMENT...]" >&2
    exit 2
fi

SAMOVAR_CLASSPATH=${SAMOVAR_CLASSPATH-$("$(dirname "$0")/test-jars.sh")}
export SAMOVAR_CLASSPATH
search_path=$PATH:/usr/sbin:$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)
temp_directory=$(mktemp -d)
servers=()
postgres_tls=()
mariadb_tls=()
if [[ -n ${SAMOVAR_TEST_TLS:-} ]]; then
    install -m 600 "$SAMOVAR_TEST_TLS"/server.{pem,key} "$temp_directory"
    postgres_tls=(-c ssl=on -c ssl_cert_file="$temp_directory/server.pem" -c ssl_key_file="$temp_directory/server.key")
    mariadb_tls=(--ssl-cert="$temp_directory/server.pem" --ssl-key="$temp_directory/server.key")
fi
as_owner=(env PATH="$search_path")
# Neither server runs as root.
if ((EUID == 0)); then
    chown -R nobody "$temp_directory"
    as_owner+=(setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups)
fi

stop_servers() {
    for server in "${servers[@]}"; do
        kill "-${server#*:}" "${server%:*}" 2>/dev/null || true
        wait "${server%:*}" 2>/dev/null || true
    done
    rm -rf "$temp_directory"
}
trap stop_servers EXIT

# Picks a port below the ephemeral port range.
find_free_port() {
    local port
    while port=$((20000 + RANDOM % 12000)) && (: <>"/dev/tcp/127.0.0.1/$port") 2>/dev/null; do :; done
    echo "$port"
}

# wait_until_ready NAME PID COMMAND...: polls until COMMAND succeeds. On failure, prints the server's log and exits.
wait_until_ready() {
    for _ in {1..1200}; do
        "${@:3}" >/dev/null 2>&1 && return
        kill -0 "$2" 2>/dev/null || break
        sleep 0.1
    done
    echo "$1 did not start:" >&2
    cat "$temp_directory/$1.log" >&2
    exit 1
}

serve_postgres() {
    cd "$temp_directory"
    "${as_owner[@]}" initdb -D postgres -U etl -A trust -E UTF8 --locale=C --no-sync
    # The user with_password needs a password, so that tests can exercise authentication failures.
    printf 'host all with_password 127.0.0.1/32 scram-sha-256\nhost all all 127.0.0.1/32 trust\n' >postgres/pg_hba.conf
    exec "${as_owner[@]}" postgres -D postgres -p "$1" -h 127.0.0.1 -k '' -F -c timezone=UTC "${postgres_tls[@]}"
}

serve_mariadb() {
    cd "$temp_directory"
    # At start-up a server deletes every temporary table in its tmpdir, including those of other servers.
    local options=(--no-defaults --datadir="$temp_directory/mariadb" --tmpdir="$temp_directory"
        --innodb-log-file-size=16M --innodb-flush-log-at-trx-commit=0)
    "${as_owner[@]}" mariadb-install-db "${options[@]}" --skip-test-db --auth-root-authentication-method=normal
    exec "${as_owner[@]}" mariadbd "${options[@]}" --port="$1" --socket="$temp_directory/socket" \
        --bind-address=127.0.0.1 --character-set-server=utf8mb4 --default-time-zone=+00:00 "${mariadb_tls[@]}"
}

if [[ -z ${SAMOVAR_TEST_POSTGRES:-} ]]; then
    postgres_port=$(find_free_port)
    serve_postgres "$postgres_port" >"$temp_directory/PostgreSQL.log" 2>&1 &
    postgres_pid=$!
    servers+=("$postgres_pid:QUIT")
    export SAMOVAR_TEST_POSTGRES=etl@127.0.0.1:$postgres_port
fi
if [[ -z ${SAMOVAR_TEST_MYSQL:-} ]]; then
    mariadb_port=$(find_free_port)
    serve_mariadb "$mariadb_port" >"$temp_directory/MariaDB.log" 2>&1 &
    servers+=("$!:KILL")
    wait_until_ready MariaDB "$!" mariadb --no-defaults -h 127.0.0.1 -P "$mariadb_port" -u root -e 'select 1'
    export SAMOVAR_TEST_MYSQL=root@127.0.0.1:$mariadb_port
fi
if [[ -n ${postgres_pid:-} ]]; then
    wait_until_ready PostgreSQL "$postgres_pid" \
        psql -X -h 127.0.0.1 -p "$postgres_port" -U etl -d postgres -c 'select 1'
fi

"$@"
