package pgtest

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
	var err error
	// The transaction can lose a deadlock against a worldd that is writing, so it is retried.
	for range 5 {
		_, err = db.Run(dump, "psql", "-q", "-v", "ON_ERROR_STOP=1", "--single-transaction",
			"-c", "DROP SCHEMA IF EXISTS worldd_tables CASCADE", "-f", "-")
		if err == nil {
			return
		}
	}
	db.must(err)
}

// Recreate drops the database, and creates an empty one with the same name.
func (db DB) Recreate() {
	db.t.Helper()
	const sql = "DROP DATABASE postgres WITH (FORCE);\nCREATE DATABASE postgres;"
	_, err := db.Run(sql, "psql", "-q", "-v", "ON_ERROR_STOP=1", "-d", "template1")
	db.must(err)
}
