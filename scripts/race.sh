#!/usr/bin/env bash
# Usage: scripts/race.sh insert|mixed|hot|bank|tables|documents|indexed|waiting|wide|nightly|snapshot [CHANGES] [OPTION...]
# Times copysync and PostgreSQL's logical replication (15 or later) on one backlog, start-up included. Options go to
# copysync run, as in: scripts/race.sh waiting 2000000 --set target.writers=8
# ROUND_TRIP=MS puts that much delay between copysync and the target. It needs Python 3.
. "$(dirname "$0")/servers.sh"

workload=${1:-} n=${2:-2000000} options=("${@:3}")
. "$root/scripts/workloads.sh"

start_server source_server "${tuning[@]}"
start_server target_server "${tuning[@]}"
source=$source_server/postgres
far_server=$target_server
if [[ -n ${ROUND_TRIP:-} ]]; then
  coproc proxy { exec python3 "$root/scripts/delay.py" "${target_server##*:}" "$ROUND_TRIP"; }
  background+=("$proxy_PID")
  read -r port <&"${proxy[0]}"
  far_server=${target_server%:*}:$port
fi

sql "$target_server/postgres" "CREATE DATABASE ours"
sql "$target_server/postgres" "CREATE DATABASE native"
for database in "$source" "$target_server/ours" "$target_server/native"; do
  script "$database" "$schema"
done
script "$source" "$rows; CREATE PUBLICATION native FOR ALL TABLES"
sql "$source" "VACUUM ANALYZE"
sql "$target_server/native" "CREATE SUBSCRIPTION native CONNECTION '$source' PUBLICATION native WITH (binary, enabled = false)"

make_log_files

ours() { "$copysync" run --source "$source" --target "$far_server/ours" --until-caught-up ${options[@]+"${options[@]}"}; }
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
  seconds "$1" || return
  for table in "${tables[@]}"; do same_rows "$source" "$target_server/$1" "$table" || return; done
}

if ((commits > 0)); then
  for contestant in ours native; do
    $contestant
    script "$target_server/$contestant" "$in_target; VACUUM ANALYZE"
  done
  make_backlog
fi
ours=$(timed ours)
native=$(timed native)
awk "BEGIN { printf \"$workload: copysync %.1f s, logical replication %.1f s: %.2f times as fast\n\", $ours, $native, $native / $ours }"
