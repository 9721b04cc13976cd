# Run with:  bin/copysync run -c config/copysync.yaml
# docs/settings.md lists every setting. ${NAME} and ${NAME:-default} come from the environment.

# Names the slot, the publication and the checkpoint. Each sync needs its own.
name: copysync

source:
  # postgresql://, mysql:// or mariadb://. PGPASSWORD and ~/.pgpass work as in psql.
  url: ${SOURCE_URL:-postgresql://postgres@localhost:5432/shop}
  # For a role that does not own the tables:
  #publication: ready_made

target:
  url: ${TARGET_URL:-postgresql://postgres@localhost:5432/warehouse}
  # single has the lowest latency; bulk compresses and writes least.
  write-mode: normal

tables:
  include: ["*"]
  #exclude: [public.sessions, "tmp_*"]

# Rules for one source table, or for all that a pattern fits.
table:
  public.users:
    #rename: crm.customers
    #exclude-columns: [password_hash]

snapshot:
  # What to do with a target table that holds rows already: stop, replace or keep.
  existing-rows: stop

errors:
  # A row that the target rejects stops the sync, or with dead-letter is set aside.
  policy: stop

http:
  # Serves /metrics, /health/live, /health/ready and a status page on loopback.
  #port: 9404
