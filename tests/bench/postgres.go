package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"

	"github.com/worlddb/worldd/tests/harness"
)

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

const (
	postgresBatchSize = 1000
	postgresSingle    = `\set payer random(1, :n - 1)
\set payee (1 - :hot) * ((:payer + random(1, :n - 1)) % :n)
SELECT transfer(:payer, :payee, 50);`
	postgresBatch = `WITH batch AS MATERIALIZED (
  SELECT gen_random_uuid() AS key, 1 + floor(random() * (:n - 1))::int AS payer, (1 - :hot) * floor(random() * :n)::int AS payee
  FROM generate_series(1, 1000)
), fresh AS (
  INSERT INTO keys SELECT key FROM batch ON CONFLICT DO NOTHING RETURNING key
), change AS (
  SELECT id, sum(delta) AS delta FROM batch JOIN fresh USING (key), LATERAL (VALUES (payer, -50), (payee, 50)) AS side (id, delta) GROUP BY id
)
UPDATE accounts SET balance = balance + delta FROM change WHERE accounts.id = change.id;`
)

var postgresSettings = []string{
	"listen_addresses=127.0.0.1", "unix_socket_directories=", "fsync=on", "synchronous_commit=on", "shared_buffers=2GB",
	"max_wal_size=16GB", "wal_buffers=64MB", "checkpoint_timeout=1h", "jit=off", "random_page_cost=1.1",
}

// postgresBin finds the directory of PostgreSQL's programs, which Debian keeps off the PATH.
func postgresBin() (string, error) {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if len(found) > 0 {
		return filepath.Dir(found[len(found)-1]), nil
	}
	initdb, err := exec.LookPath("initdb")
	if err != nil {
		return "", errors.New("PostgreSQL is not installed: make bench installs it, or pass -peer-duration 0")
	}
	return filepath.Dir(initdb), nil
}

type postgres struct {
	bin, dir, port string
	owner          *syscall.Credential // PostgreSQL refuses to run as root
}

func (p *postgres) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(p.bin, name), args...)
	cmd.Dir, cmd.SysProcAttr = p.dir, &syscall.SysProcAttr{Credential: p.owner}
	cmd.Env = []string{"PGHOST=127.0.0.1", "PGPORT=" + p.port, "PGUSER=bench", "PGDATABASE=postgres", "PATH=" + os.Getenv("PATH")}
	return cmd
}

func output(cmd *exec.Cmd, input string) (string, error) {
	cmd.Stdin = strings.NewReader(input)
	out, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s", filepath.Base(cmd.Path), err, out)
	}
	return strings.TrimSpace(string(out)), err
}

func (p *postgres) sql(script string) (string, error) {
	return output(p.command("psql", "-XqAt", "-v", "ON_ERROR_STOP=1"), script)
}

func (p *postgres) makeDir() error {
	if err := os.Mkdir(p.dir, 0o700); err != nil || os.Geteuid() != 0 {
		return err
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return err
	}
	uid, _ := strconv.Atoi(nobody.Uid)
	gid, _ := strconv.Atoi(nobody.Gid)
	p.owner = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	return errors.Join(os.Chmod(filepath.Dir(p.dir), 0o711), os.Chown(p.dir, uid, gid))
}

func (b *bench) runPostgres(w workload) (m measure, err error) {
	p := &postgres{dir: b.newDir(), port: strings.TrimPrefix(harness.FreeAddress(), "127.0.0.1:")}
	if p.bin, err = postgresBin(); err != nil {
		return m, err
	}
	defer os.RemoveAll(p.dir)
	if err := p.makeDir(); err != nil {
		return m, err
	}
	if _, err := output(p.command("initdb", "-D", p.dir, "-U", "bench", "--auth=trust", "--no-locale"), ""); err != nil {
		return m, err
	}
	args := []string{"-D", p.dir}
	for _, setting := range postgresSettings {
		args = append(args, "-c", setting)
	}
	server, err := harness.Launch(p.command("postgres", args...), p.dir+".log")
	if err != nil {
		return m, err
	}
	defer func() { _ = server.End(syscall.SIGQUIT) }()
	if err := harness.Await("PostgreSQL", func() bool { return server.Exited() || p.command("pg_isready").Run() == nil }); err != nil {
		return m, err
	}
	if _, err := p.sql(fmt.Sprintf(postgresSchema, startGems, accounts)); err != nil {
		return m, err
	}
	return p.pgbench(w, int(b.peerDuration.Seconds()))
}

func (p *postgres) pgbench(w workload, seconds int) (m measure, err error) {
	script, clients, each, hot := postgresSingle, w.callers, 1.0, 0
	if w.batch > 1 {
		// Any two batches share accounts, so more clients would only wait for each other, or deadlock.
		script, clients, each = postgresBatch, 1, postgresBatchSize
	}
	if w.hot {
		hot = 1
	}
	args := fmt.Sprintf("-n -M prepared -f - -c %d -T %d -D n=%d -D hot=%d", clients, max(seconds, 1), accounts, hot)
	out, err := output(p.command("pgbench", strings.Fields(args)...), script)
	tps := regexp.MustCompile(`tps = ([\d.]+)`).FindStringSubmatch(out)
	if err != nil || tps == nil {
		return m, errors.Join(err, errors.New("pgbench gave no rate"))
	}
	if total, err := p.sql("SELECT sum(balance) FROM accounts"); err != nil || total != strconv.Itoa(accounts*startGems) {
		return m, errors.Join(err, fmt.Errorf("PostgreSQL's balances add up to %s", total))
	}
	m.rate, err = strconv.ParseFloat(tps[1], 64)
	m.rate *= each
	return m, err
}
