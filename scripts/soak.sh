#!/usr/bin/env bash
# Usage: scripts/soak.sh [MINUTES [SEED]]
# Keeps one sync running under writes and random faults. Passes if verify is clean and the heap stays flat.
. "$(dirname "$0")/servers.sh"

start_server source_server
start_server target_server
source=$source_server/postgres target=$target_server/postgres
sync=(--source "$source" --target "$target")
end=$((SECONDS + ${1:-15} * 60))
RANDOM=${2:-1}

sql "$source" "CREATE TABLE stock (id int PRIMARY KEY, qty int); INSERT INTO stock SELECT generate_series(1, 20000), 0;
  CREATE TABLE picks (id int, at timestamptz); ALTER TABLE picks REPLICA IDENTITY FULL"
cat >pick.sql <<'SQL'
\set id random(1, 25000)
BEGIN;
INSERT INTO stock (id, qty) VALUES (:id, 1) ON CONFLICT (id) DO UPDATE SET qty = stock.qty + 1;
DELETE FROM stock WHERE id = :id + 1 AND qty > 1;
INSERT INTO picks VALUES (:id, now());
COMMIT;
SQL

JAVA_OPTS="-Xmx256m ${JAVA_OPTS:-}" "$copysync" run "${sync[@]}" 2>sync.log &
service=$!
background+=("$service")

cut_connections() {
  sql "$1" "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name LIKE 'copysync%'" >/dev/null
}
live_heap_kb() { jcmd "$service" GC.class_histogram | awk '$1 == "Total" { print int($3 / 1024) }'; }

heaps=() faults=0
while ((SECONDS < end)); do
  pgbench -n -f pick.sql -R 100 -T 12 --random-seed=$RANDOM "$source" >/dev/null 2>&1 &
  writer=$!
  sleep $((2 + RANDOM % 8))
  case $((RANDOM % 7)) in
    0) fault="source crashes" && control source_server -m immediate restart ;;
    1) fault="target crashes" && control target_server -m immediate restart ;;
    2) fault="source connections are cut" && cut_connections "$source" ;;
    3) fault="target connections are cut" && cut_connections "$target" ;;
    4) fault="a reader holds a lock" && sql "$target" "LOCK stock IN SHARE MODE; SELECT pg_sleep(8)" >/dev/null ;;
    5) fault="a column is added" && sql "$source" "ALTER TABLE stock ADD c$faults int DEFAULT $faults" ;;
    6) fault="a column is rewritten" && sql "$source" "ALTER TABLE stock ALTER qty TYPE int USING qty % 2" ;;
  esac
  wait "$writer" || true
  kill -0 "$service" || { tail -n 20 sync.log && exit 1; }
  faults=$((faults + 1))
  heaps+=("$(live_heap_kb)")
  echo "$((SECONDS / 60)) min: $fault; live heap ${heaps[-1]} KB"
done

"$copysync" verify "${sync[@]}"
same_rows "$source" "$target" stock
same_rows "$source" "$target" picks

median() { printf '%s\n' "$@" | sort -n | sed -n "$((($# + 1) / 2))p"; }
third=$((faults / 3))
middle=$(median "${heaps[@]:third:third}") last=$(median "${heaps[@]:2*third}")
echo "$faults faults. Median live heap: $middle KB in the middle third, $last KB in the last."
((last * 10 <= middle * 11))
