# Sourced by the other scripts: throwaway PostgreSQL servers on loopback, removed when the script ends.
# PG_BIN names the server's binaries. The default is pg_config's.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
copysync=$root/bin/copysync
pg_bin=${PG_BIN:-$(pg_config --bindir)}
scratch=$(mktemp -d)
background=()
((EUID != 0)) || chown postgres "$scratch"
cd "$scratch"

as_server() { if ((EUID == 0)); then runuser -u postgres -- "$@"; else "$@"; fi; }
control() { as_server "$pg_bin/pg_ctl" -s -w -D "$scratch/$1" -l "$scratch/$1.log" "${@:2}"; }
sql() { psql -XqAt -v ON_ERROR_STOP=1 "$1" -c "$2"; }
now() { date +%s.%N; }

clean_up() {
  for pid in "${background[@]}"; do kill "$pid" 2>/dev/null || true; done
  for data in "$scratch"/*/postmaster.pid; do
    [[ ! -f $data ]] || control "$(basename "$(dirname "$data")")" -m immediate stop
  done
  rm -rf "$scratch"
}
trap clean_up EXIT

# start_server NAME [SETTING...] starts a server, and sets the variable NAME to its URL without a database.
start_server() {
  local port=$((20000 + RANDOM % 10000))
  as_server "$pg_bin/initdb" -N -A trust -U postgres -E UTF8 --locale=C -D "$scratch/$1" >/dev/null
  printf '%s\n' "port = $port" "listen_addresses = '127.0.0.1'" "unix_socket_directories = ''" "wal_level = logical" \
    "${@:2}" >>"$scratch/$1/postgresql.conf"
  control "$1" start
  printf -v "$1" 'postgresql://postgres@127.0.0.1:%s' "$port"
}

# same_rows URL URL TABLE fails unless the table holds the same rows in both databases.
same_rows() {
  local digest="SELECT count(*), sum(hashtextextended(t::text, 0)) FROM $3 t"
  [[ $(sql "$1" "$digest") == "$(sql "$2" "$digest")" ]] || { echo "$3 differs" >&2 && return 1; }
}

# seconds COMMAND... prints how long a command takes.
seconds() {
  local start
  start=$(now)
  "$@" >&2 || return
  awk "BEGIN { printf \"%.2f\", $(now) - $start }"
}

"$copysync" --version >&2
