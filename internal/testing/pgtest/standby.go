package pgtest

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/worlddb/worldd/internal/testing/harness"
)

// StartStandby starts an asynchronous standby of the server, which ends with the test.
func (db DB) StartStandby() DB {
	db.t.Helper()
	dir, err := os.MkdirTemp("", "worldd-standby")
	db.must(err)
	standby := &Server{Address: harness.FreeAddress(), bin: db.bin, dir: dir, settings: db.settings}
	db.t.Cleanup(standby.Close)
	db.must(standby.dropRoot())

	data := filepath.Join(dir, "data")
	_, err = db.Run("", "pg_basebackup", "-D", data, "--write-recovery-conf", "--checkpoint=fast", "--no-sync")
	db.must(err)
	db.must(standby.Start())
	return DB{standby, db.t}
}

// StartAsStandby restarts a stopped server as a standby with no primary, so that it accepts connections but no
// writes.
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
