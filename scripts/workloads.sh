# Sourced by the races, after servers.sh: defines the backlog that the variables "workload" and "n" name.

sales() {
  echo "CREATE TABLE $1 (id bigint PRIMARY KEY, buyer int NOT NULL, state text NOT NULL, price numeric(12, 2),
    units int, sold timestamptz, settled bool, remark text); CREATE INDEX ON $1 (sold)"
}
add() {
  echo "INSERT INTO ${3:-sales} SELECT k, k % 50000, 'open', k % 9973 / 10.0, k % 5, to_timestamp(1.8e9 + k), k % 3 = 0, md5(k::text)
    FROM generate_series(($1)::bigint, $2) k"
}
articles() {
  echo "INSERT INTO articles SELECT k, 1, (SELECT jsonb_object_agg('field' || f, md5(f || '/' || k)) FROM generate_series(1, 100) f)
    FROM generate_series($1, $2) k"
}
among() { echo "id IN (SELECT unnest(ARRAY(SELECT ceil(random() * $2)::bigint FROM generate_series(1, $1))))"; }
touch_rows="UPDATE sales SET units = units + 1, state = 'done' WHERE"
mixed() {
  rows=$(add 1 "$1") commits=$(($1 / 10))
  body="$(add "$1 + 4 * i - 3" "$1 + 4 * i"); $touch_rows $(among 5 "$1"); DELETE FROM sales WHERE $(among 1 "$1")"
}

# A workload is its tables, the rows that they start with, and the body of each of its transactions, whose number is i.
schema=$(sales sales) tables=(sales) in_target=""
case $workload in
  insert) rows=$(add 1 1) commits=$((n / 100)) body=$(add "100 * i - 98" "100 * i + 1") ;;
  mixed) mixed "$n" ;;
  hot) rows=$(add 1 $((n / 10))) commits=$((n / 10)) body="$touch_rows $(among 10 5000)" ;;
  snapshot) rows=$(add 1 $((2 * n))) commits=0 ;;
  bank)
    tables=(offices clerks wallets payments) commits=$((n / 4))
    schema="CREATE TABLE offices (id int PRIMARY KEY, total int, padding char(84));
      CREATE TABLE clerks (LIKE offices INCLUDING ALL); CREATE TABLE wallets (LIKE offices INCLUDING ALL);
      CREATE TABLE payments (clerk int, wallet int, amount int, paid timestamp); ALTER TABLE payments REPLICA IDENTITY FULL"
    rows="INSERT INTO offices SELECT generate_series(1, 10), 0; INSERT INTO clerks SELECT generate_series(1, 100), 0;
      INSERT INTO wallets SELECT generate_series(1, $((n / 2))), 0, ''"
    body="pick := ceil(random() * $((n / 2))); UPDATE wallets SET total = total + 7 WHERE id = pick;
      UPDATE clerks SET total = total + 7 WHERE id = 1 + pick % 100; UPDATE offices SET total = total + 7 WHERE id = 1 + pick % 10;
      INSERT INTO payments VALUES (1 + pick % 100, pick, 7, clock_timestamp())"
    ;;
  tables)
    tables=(sales_{0..299}) commits=$((n / 8)) schema="" rows="" body=""
    for table in "${tables[@]}"; do
      schema+="$(sales "$table");" rows+="$(add 1 2000 "$table");"
      body+=" WHEN ${table#sales_} THEN $(add "2000 + i" "2000 + i" "$table");
        UPDATE $table SET units = units + 1 WHERE id IN (pick, 1000 + pick); DELETE FROM $table WHERE id = 1400 + i;"
    done
    body="pick := ceil(random() * 1000); CASE i % 300 $body END CASE"
    ;;
  documents)
    tables=(articles) commits=$((n / 100)) rows=$(articles 1 5000)
    schema="CREATE TABLE articles (id bigint PRIMARY KEY, revision int, content jsonb)"
    body="$(articles "4998 + 3 * i" "5000 + 3 * i"); UPDATE articles SET revision = revision + 1 WHERE $(among 7 5000)"
    ;;
  indexed)
    mixed $((n / 2))
    for columns in "buyer, sold" remark "state, price" "units, buyer" "upper(remark), id"; do
      in_target+="CREATE INDEX ON sales ($columns);"
    done
    ;;
  waiting)
    mixed $((n / 10))
    in_target="CREATE FUNCTION slow_disk(id bigint) RETURNS bool LANGUAGE plpgsql
        AS 'BEGIN IF hashint8(id) % 10 = 0 THEN PERFORM pg_catalog.pg_sleep(0.001); END IF; RETURN true; END';
      ALTER TABLE sales ADD CHECK (public.slow_disk(id)) NOT VALID"
    ;;
  wide)
    tables=(survey) commits=$((n / 100)) columns="" values=""
    for group in {1..30}; do
      columns+=", count$group int, label$group text, share$group numeric, seen$group timestamptz"
      values+=", k, 'n' || k, k / 3.0, now()"
    done
    schema="CREATE TABLE survey (id bigint PRIMARY KEY $columns)"
    rows="INSERT INTO survey SELECT k $values FROM generate_series(1, $((n / 10))) k"
    body="UPDATE survey SET count1 = count1 + 1 WHERE $(among 10 $((n / 10)))"
    ;;
  nightly) rows=$(add 1 $((n / 2))) commits=1 body="UPDATE sales SET units = units + 1" ;;
  *) echo "There is no workload '$workload'. The first lines of scripts/race.sh list them." >&2 && exit 2 ;;
esac

tuning=("shared_buffers = 2GB" "min_wal_size = 4GB" "max_wal_size = 16GB" "checkpoint_timeout = 1h"
  "autovacuum = off" "wal_retrieve_retry_interval = 50ms")

# The statements for hundreds of tables are too long for an argument.
script() { psql -XqAt -v ON_ERROR_STOP=1 "$1" <<<"$2"; }

make_backlog() {
  PGOPTIONS="-c synchronous_commit=off -c enable_seqscan=off" script "$source" \
    "DO \$\$ DECLARE pick int; BEGIN FOR i IN 1..$commits LOOP $body; COMMIT; END LOOP; END \$\$"
}

# Otherwise the first contestant would create the log files that the others reuse.
make_log_files() {
  sql "$target_server/postgres" "SELECT count(pg_logical_emit_message(false, 'ballast', repeat('x', 1000000))) FROM generate_series(1, 2000)" >/dev/null
}
