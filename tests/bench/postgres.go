package main

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/worlddb/worldd/internal/testing/pgtest"
)

// postgresSchema gives PostgreSQL the same job as worldd: a transfer with an idempotency key and no overdraft.
const postgresSchema = `
CREATE TABLE accounts (id int PRIMARY KEY, balance bigint NOT NULL CHECK (balance >= 0)) WITH (fillfactor = 70);
CREATE TABLE keys (key uuid PRIMARY KEY);
INSERT INTO accounts SELECT i, %d FROM generate_series(0, %d - 1) i;

CREATE FUNCTION transfer(payer int, payee int, amount bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO keys VALUES (gen_random_uuid()) ON CONFLICT DO NOTHING;
  IF NOT FOUND THEN RETURN; END IF;
  -- In one order, against deadlock, and with the hot account last, so that it is locked briefly.
  UPDATE accounts SET balance = balance + amount * sign(payee - payer)::int WHERE id = greatest(payer, payee);
  UPDATE accounts SET balance = balance - amount * sign(payee - payer)::int WHERE id = least(payer, payee);
END $$;
VACUUM ANALYZE;
CHECKPOINT;`

// The pgbench scripts. :n is the number of accounts, and :hot is 1 if account 0 receives every payment.
const (
	postgresBatchSize = 1000
	postgresSingle    = `\set payer random(1, :n - 1)
\set payee (1 - :hot) * ((:payer + random(1, :n - 1)) % :n)
SELECT transfer(:payer, :payee, 50);`
	postgresBatch = `WITH batch AS MATERIALIZED (
  SELECT gen_random_uuid() AS key, 1 + floor(random() * (:n - 1))::int AS payer,
    (1 - :hot) * floor(random() * :n)::int AS payee
  FROM generate_series(1, 1000)
), fresh AS (
  INSERT INTO keys SELECT key FROM batch ON CONFLICT DO NOTHING RETURNING key
), change AS (
  SELECT id, sum(delta) AS delta
  FROM batch JOIN fresh USING (key), LATERAL (VALUES (payer, -50), (payee, 50)) AS side (id, delta)
  GROUP BY id
)
UPDATE accounts SET balance = balance + delta FROM change WHERE accounts.id = change.id;`
)

var postgresSettings = []string{
	"fsync=on", "synchronous_commit=on", "shared_buffers=2GB",
	"max_wal_size=16GB", "wal_buffers=64MB", "checkpoint_timeout=1h", "jit=off", "random_page_cost=1.1",
}

// startPostgres starts a server in the temporary directory, which PostgreSQL's user must be able to enter.
func (b *bench) startPostgres(settings ...string) (*pgtest.Server, error) {
	if err := os.Chmod(b.dir, 0o711); err != nil {
		return nil, err
	}
	return pgtest.Launch(b.dir, settings...)
}

// runPostgres runs a workload on a new PostgreSQL server.
func (b *bench) runPostgres(w workload) (m measure, err error) {
	db, err := b.startPostgres(postgresSettings...)
	if err != nil {
		return m, err
	}
	defer db.Close()
	schema := fmt.Sprintf(postgresSchema, startGems, accounts)
	if _, err := db.Run(schema, "psql", "-Xq", "-v", "ON_ERROR_STOP=1"); err != nil {
		return m, err
	}
	return pgbench(db, w, int(b.peerDuration.Seconds()))
}

// pgbench drives a workload with pgbench, and checks that it made no money.
func pgbench(db *pgtest.Server, w workload, seconds int) (m measure, err error) {
	script := postgresSingle
	clients := w.callers
	transfersPerScript := 1.0
	hot := 0
	if w.batch > 1 {
		// Any two batches share accounts, so more clients would only wait for each other, or deadlock.
		script = postgresBatch
		clients = 1
		transfersPerScript = postgresBatchSize
	}
	if w.hot {
		hot = 1
	}

	args := fmt.Sprintf("-n -M prepared -f - -c %d -T %d -D n=%d -D hot=%d", clients, max(seconds, 1), accounts, hot)
	out, err := db.Run(script, "pgbench", strings.Fields(args)...)
	tps := regexp.MustCompile(`tps = ([\d.]+)`).FindStringSubmatch(out)
	if err != nil || tps == nil {
		return m, errors.Join(err, errors.New("pgbench gave no rate"))
	}

	total, err := db.Query("SELECT sum(balance) FROM accounts")
	if err != nil || total != strconv.Itoa(accounts*startGems) {
		return m, errors.Join(err, fmt.Errorf("PostgreSQL's balances add up to %s", total))
	}
	m.rate, err = strconv.ParseFloat(tps[1], 64)
	m.rate *= transfersPerScript
	return m, err
}
