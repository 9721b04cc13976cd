#!/usr/bin/env bash
# Usage: scripts/race.sh insert|mixed|hot|snapshot [CHANGES]
# Times copysync and PostgreSQL's logical replication (15 or later) on one backlog, start-up included.
. "$(dirname "$0")/servers.sh"

n=${2:-2000000}
tuning=("shared_buffers = 2GB" "min_wal_size = 4GB" "max_wal_size = 16GB" "checkpoint_timeout = 1h"
  "autovacuum = off" "wal_retrieve_retry_interval = 50ms")
start_server source_server "${tuning[@]}"
start_server target_server "${tuning[@]}"
source=$source_server/postgres

add() {
  echo "INSERT INTO sales SELECT k, k % 50000, 'open', k % 9973 / 10.0, k % 5, to_timestamp(1.8e9 + k), k % 3 = 0, md5(k::text)
    FROM generate_series(($1)::bigint, $2) k"
}
among() { echo "id IN (SELECT unnest(ARRAY(SELECT ceil(random() * $2)::bigint FROM generate_series(1, $1))))"; }
touch_rows="UPDATE sales SET units = units + 1, state = 'done' WHERE"
case ${1:-} in
  insert) rows=1 commits=$((n / 100)) body=$(add "100 * i - 98" "100 * i + 1") ;;
  mixed) rows=$n commits=$((n / 10))
    body="$(add "$n + 4 * i - 3" "$n + 4 * i"); $touch_rows $(among 5 "$n"); DELETE FROM sales WHERE $(among 1 "$n")" ;;
  hot) rows=$((n / 10)) commits=$((n / 10)) body="$touch_rows $(among 10 5000)" ;;
  snapshot) rows=$((2 * n)) commits=0 ;;
  *) sed -n 's/^# Usage/Usage/p' "$root/scripts/race.sh" >&2 && exit 2 ;;
esac

sql "$target_server/postgres" "CREATE DATABASE ours"
sql "$target_server/postgres" "CREATE DATABASE native"
for database in "$source" "$target_server/ours" "$target_server/native"; do
  sql "$database" "CREATE TABLE sales (id bigint PRIMARY KEY, buyer int NOT NULL, state text NOT NULL, price numeric(12, 2),
    units int, sold timestamptz, settled bool, remark text); CREATE INDEX ON sales (sold)"
done
sql "$source" "$(add 1 "$rows"); CREATE PUBLICATION native FOR TABLE sales"
sql "$source" "VACUUM ANALYZE"
sql "$target_server/native" "CREATE SUBSCRIPTION native CONNECTION '$source' PUBLICATION native WITH (binary, enabled = false)"

# Otherwise the first contestant would create the log files that the second reuses.
sql "$target_server/postgres" "SELECT count(pg_logical_emit_message(false, 'ballast', repeat('x', 1000000))) FROM generate_series(1, 2000)" >/dev/null

ours() { "$copysync" run --source "$source" --target "$target_server/ours" --until-caught-up; }
native() {
  local goal
  goal=$(sql "$source" "SELECT pg_logical_emit_message(true, 'race', '')")
  sql "$target_server/native" "ALTER SUBSCRIPTION native ENABLE"
  sql "$target_server/native" "DO \$\$ BEGIN
    WHILE NOT EXISTS (SELECT FROM pg_stat_subscription WHERE relid IS NULL AND latest_end_lsn >= '$goal')
      OR EXISTS (SELECT FROM pg_subscription_rel WHERE srsubstate NOT IN ('s', 'r'))
    LOOP COMMIT; PERFORM pg_sleep(0.05); END LOOP; END \$\$"
  sql "$target_server/native" "ALTER SUBSCRIPTION native DISABLE"
}
timed() {
  sql "$target_server/$1" CHECKPOINT
  seconds "$1" && same_rows "$source" "$target_server/$1" sales
}

if ((commits > 0)); then
  for contestant in ours native; do
    $contestant
    sql "$target_server/$contestant" "VACUUM ANALYZE"
  done
  PGOPTIONS="-c synchronous_commit=off -c enable_seqscan=off" sql "$source" \
    "DO \$\$ BEGIN FOR i IN 1..$commits LOOP $body; COMMIT; END LOOP; END \$\$"
fi
ours=$(timed ours)
native=$(timed native)
awk "BEGIN { printf \"$1: copysync %.1f s, logical replication %.1f s: %.2f times as fast\n\", $ours, $native, $native / $ours }"
