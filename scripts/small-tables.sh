#!/usr/bin/env bash
# Usage: scripts/small-tables.sh [TABLES [ROUNDS]]
# Times the first copy of many tables of 100 rows against pg_dump | psql, with target.objects at keys and at all.
. "$(dirname "$0")/servers.sh"

tables=${1:-500}
start_server source_server
start_server target_server
source=$source_server/postgres

each() { for ((i = 0; i < tables; i++)); do echo "${1//@/$i}"; done; }
digest() { each "SELECT count(*), sum(hashtext(t::text)) FROM t@ t;" | psql -XqAt -v ON_ERROR_STOP=1 "$1"; }
restore() { "$pg_bin/pg_dump" --no-publications "$source" | psql -Xq -v ON_ERROR_STOP=1 "$1" >/dev/null; }

psql -Xq -v ON_ERROR_STOP=1 "$source" < <(each "CREATE TABLE t@ (id int PRIMARY KEY, v text); INSERT INTO t@ SELECT g, md5(g::text) FROM generate_series(1, 100) g;")
expected=$(digest "$source")
# The first run leaves the class-data archive from which the timed ones start.
"$copysync" run --until-caught-up --source "$source" --target "$target_server/postgres" --set tables.include=t0 2>>sync.log
"$copysync" drop --source "$source" --target "$target_server/postgres" >>sync.log 2>&1
for ((round = 1; round <= ${2:-1}; round++)); do
  line="$tables tables:"
  for contestant in pg_dump keys all; do
    sql "$target_server/postgres" "CREATE DATABASE ${contestant#pg_}_$round"
    target=$target_server/${contestant#pg_}_$round
    if [[ $contestant == pg_dump ]]; then
      time=$(seconds restore "$target")
    else
      time=$(seconds "$copysync" run --until-caught-up --source "$source" --target "$target" \
        --set "target.objects=$contestant" --set "source.pg-bin=$pg_bin" 2>>sync.log)
      sql "$source" "SELECT pg_drop_replication_slot('copysync'); DROP PUBLICATION copysync" >/dev/null
    fi
    [[ $(digest "$target") == "$expected" ]] || { echo "$contestant has copied other rows" >&2 && exit 1; }
    line+=" $contestant $time s"
  done
  echo "$line"
done
