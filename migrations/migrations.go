// Package migrations holds the Postgres schemas, as files that golang-migrate reads:
//
//	worldd/N_NAME.up.sql        the tables and views that the sink fills
//	worldd_vault/N_NAME.up.sql  the vault, which holds the blobs of hibernated accounts
//
// Each schema has its own directory and its own version, so that the worldd schema can be dropped and rebuilt while
// worldd_vault stays. Each file runs in one transaction. A released file never changes, so a change to a schema is a
// new file with the next number. There are no down files, because they would destroy data.
//
// The package is no part of worldd's API promise, and may change in any release.
package migrations

import "embed"

// FS has a directory for each schema.
//
//go:embed worldd worldd_vault
var FS embed.FS
