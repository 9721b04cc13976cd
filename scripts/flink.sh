#!/usr/bin/env bash
# Races the Flink sink against Flink's JDBC sink on a mini cluster of Flink 1.20. Run mvn package -DskipTests first.
# Usage: scripts/flink.sh [CHANGES [ROUNDS]]
# TARGET_URL=postgresql://user@host:port/db names a scratch database, whose table orders is replaced, instead of a new server.
source "$(dirname "$0")/servers.sh"

mvn -q -f "$root/src/it/flink/pom.xml" -Pjdbc dependency:build-classpath -Dmdep.outputFile="$scratch/classpath" >&2
if [[ -z ${TARGET_URL:-} ]]; then
  start_server server "shared_buffers = 1GB" "max_wal_size = 8GB"
  TARGET_URL=$server/postgres
fi
jars=("$root"/target/copysync-*-flink.jar)
java -Xms2g -Xmx2g -XX:+UseParallelGC -Dorg.slf4j.simpleLogger.defaultLogLevel=error ${JAVA_OPTS:-} \
  -cp "${jars[0]}:$(<classpath):$root/target/test-classes" io.copysync.flink.FlinkRace "$TARGET_URL" "${1:-2000000}" "${2:-3}"
