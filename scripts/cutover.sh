#!/usr/bin/env bash
# Usage: scripts/cutover.sh [TABLES [ROUNDS]]
# Times a cutover of many small tables with target.objects=all, beside a running sync and with both of its comparisons.
# Each table has 100 rows, a serial key and a second index.
. "$(dirname "$0")/servers.sh"

tables=${1:-500} rounds=${2:-3}
export PATH=$pg_bin:$PATH
start_server source_server "fsync = off"
start_server target_server "fsync = off"
source=$source_server/postgres target=$target_server/copy

for ((i = 1; i <= tables; i++)); do
  echo "CREATE TABLE t$i (id serial PRIMARY KEY, name text NOT NULL, made timestamptz DEFAULT now(), amount numeric(8, 2));
    CREATE INDEX ON t$i (name); INSERT INTO t$i (name, amount) SELECT md5(k::text), k FROM generate_series(1, 100) k;"
done | psql -Xq -v ON_ERROR_STOP=1 "$source"
sql "$source" "VACUUM ANALYZE"

sync=(--source "$source" --target "$target" --set target.objects=all)
for ((round = 1; round <= rounds; round++)); do
  sql "$target_server/postgres" "CREATE DATABASE copy"
  "$copysync" run "${sync[@]}" --until-caught-up
  sql "$target" "VACUUM ANALYZE"
  "$copysync" run "${sync[@]}" &
  background+=($!)
  until [[ $(sql "$source" "SELECT count(*) FROM pg_stat_replication") == 1 ]]; do sleep 0.1; done
  times+=("$(seconds "$copysync" cutover "${sync[@]}")")
  wait $!
  sql "$target_server/postgres" "DROP DATABASE copy WITH (FORCE)"
done
echo "cutover of $tables tables: ${times[*]} s"
