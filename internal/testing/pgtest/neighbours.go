package pgtest

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/worlddb/worldd/internal/testing/harness"
)

func (db DB) must(err error) {
	db.t.Helper()
	if err != nil {
		db.t.Fatal(err)
	}
}

// Dump returns the database as pg_dump writes it.
func (db DB) Dump() string {
	db.t.Helper()
	dump, err := db.Run("", "pg_dump", "--clean", "--if-exists")
	db.must(err)
	return dump
}

// Restore puts a dump in the place of what the database has, in one transaction.
func (db DB) Restore(dump string) {
	db.t.Helper()
	var err error
	// It can lose a deadlock against a server that is at work.
	for range 5 {
		_, err = db.Run(dump, "psql", "-q", "-v", "ON_ERROR_STOP=1", "--single-transaction", "-f", "-")
		if err == nil {
			return
		}
	}
	db.must(err)
}

// Recreate drops the database, and makes an empty one of its name.
func (db DB) Recreate() {
	db.t.Helper()
	_, err := db.Run("DROP DATABASE postgres WITH (FORCE);\nCREATE DATABASE postgres;", "psql", "-q", "-v", "ON_ERROR_STOP=1", "-d", "template1")
	db.must(err)
}

// StartStandby starts an asynchronous standby of the server, which ends with the test.
func (db DB) StartStandby() DB {
	db.t.Helper()
	dir, err := os.MkdirTemp("", "worldd-standby")
	db.must(err)
	standby := &Server{Address: harness.FreeAddress(), bin: db.bin, dir: dir, settings: db.settings}
	db.t.Cleanup(standby.Close)
	db.must(standby.disown())
	_, err = db.Run("", "pg_basebackup", "-D", filepath.Join(dir, "data"), "--write-recovery-conf", "--checkpoint=fast", "--no-sync")
	db.must(err)
	db.must(standby.Start())
	return DB{standby, db.t}
}

// StartAsStandby starts a server that has stopped as a standby of nothing, so that it takes connections and no writes.
func (db DB) StartAsStandby() {
	db.t.Helper()
	db.must(os.WriteFile(filepath.Join(db.dir, "data", "standby.signal"), nil, 0o644))
	db.must(db.Start())
}

// Promote makes a standby a primary.
func (db DB) Promote() {
	db.t.Helper()
	db.Expect("SELECT pg_promote()", "t")
}

// URLOf returns one URL with the hosts of several servers.
func URLOf(servers ...DB) string {
	var addresses []string
	for _, s := range servers {
		addresses = append(addresses, s.Address)
	}
	return urlAt(strings.Join(addresses, ","))
}

// poolerConfig is an ordinary one. Round robin gives each transaction another session, as a busy pooler does.
const poolerConfig = `[databases]
* = host=127.0.0.1 port=%s
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %s
unix_socket_dir =
auth_type = scram-sha-256
auth_file = users.txt
pool_mode = transaction
server_round_robin = 1
`

// StartPooler starts PgBouncer in transaction mode in front of the server, and returns its URL. It ends with the test.
func (db DB) StartPooler() string {
	db.t.Helper()
	program, _ := exec.LookPath("pgbouncer")
	program = cmp.Or(program, "/usr/sbin/pgbouncer") // Debian keeps it off most users' PATH
	address := harness.FreeAddress()
	config := fmt.Sprintf(poolerConfig, strings.TrimPrefix(db.Address, "127.0.0.1:"), strings.TrimPrefix(address, "127.0.0.1:"))
	db.must(os.WriteFile(filepath.Join(db.dir, "pgbouncer.ini"), []byte(config), 0o644))
	db.must(os.WriteFile(filepath.Join(db.dir, "users.txt"), fmt.Appendf(nil, "\"worldd\" %q\n", Password), 0o644))
	cmd := exec.Command(program, "pgbouncer.ini")
	cmd.Dir = db.dir
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: db.owner}
	log := filepath.Join(db.dir, "pgbouncer.log")
	process, err := harness.Launch(cmd, log)
	if err != nil {
		db.t.Fatalf("cannot start PgBouncer, which make test installs: %v", err)
	}
	db.t.Cleanup(func() { _ = process.End(syscall.SIGKILL) })
	pooled := &Server{Address: address}
	db.must(harness.Await("PgBouncer", func() bool {
		_, err := pooled.Query("SELECT 1")
		return err == nil || process.Exited()
	}))
	if process.Exited() {
		text, _ := os.ReadFile(log)
		db.t.Fatalf("PgBouncer did not start:\n%s", text)
	}
	return pooled.URL()
}
