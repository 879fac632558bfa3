// Package migrations holds the Postgres schemas, as golang-migrate reads them.
//
// Each schema has a directory and a version of its own, so that worldd can be dropped
// and made again while worldd_vault stays. A file runs in one transaction. A released
// file never changes, and there are no down files: they would destroy data.
package migrations

import "embed"

// FS has a directory for each schema.
//
//go:embed worldd worldd_vault
var FS embed.FS
