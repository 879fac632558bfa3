package pgtest

import "strings"

// Dump returns the database as pg_dump writes it.
func (db DB) Dump() string {
	db.t.Helper()
	dump, err := db.Run("", "pg_dump", "--clean", "--if-exists")
	db.must(err)
	return dump
}

// Restore replaces the database's contents with a dump, in one transaction.
func (db DB) Restore(dump string) {
	db.t.Helper()
	db.must(db.TryRestore(dump))
}

// TryRestore is Restore for a dump that may not fit the database.
func (db DB) TryRestore(dump string) (err error) {
	// The transaction can lose a deadlock against a worldd that is writing, so it is retried.
	for range 5 {
		_, err = db.Run(dump, "psql", "-q", "-v", "ON_ERROR_STOP=1", "--single-transaction", "-f", "-")
		if err == nil || !strings.Contains(err.Error(), "deadlock detected") {
			break
		}
	}
	return err
}

// Recreate drops the database, and creates an empty one with the same name.
func (db DB) Recreate() {
	db.t.Helper()
	const sql = "DROP DATABASE postgres WITH (FORCE);\nCREATE DATABASE postgres;"
	_, err := db.Run(sql, "psql", "-q", "-v", "ON_ERROR_STOP=1", "-d", "template1")
	db.must(err)
}
