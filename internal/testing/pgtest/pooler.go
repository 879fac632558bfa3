package pgtest

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"github.com/worlddb/worldd/internal/testing/harness"
)

// poolerConfig is an ordinary PgBouncer configuration. Round robin gives each transaction a different session, as a
// busy pooler does.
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

// StartPooler starts PgBouncer in transaction mode in front of the server, and returns the pooler's URL. The pooler
// ends with the test.
func (db DB) StartPooler() string {
	db.t.Helper()
	program, _ := exec.LookPath("pgbouncer")
	program = cmp.Or(program, "/usr/sbin/pgbouncer") // Debian keeps it off most users' PATH
	address := harness.FreeAddress()
	config := fmt.Sprintf(poolerConfig, portOf(db.Address), portOf(address))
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
