package postgres

import (
	"slices"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"
)

// preferPrimary makes connections go to the host that accepts writes, unless the URL sets target_session_attrs itself.
func preferPrimary(c *pgconn.Config) {
	// A single host is accepted even if it is read-only, so that the offline commands can read from a standby.
	hasOtherHosts := slices.ContainsFunc(c.Fallbacks, func(f *pgconn.FallbackConfig) bool {
		return f.Host != c.Host || f.Port != c.Port
	})
	if hasOtherHosts && c.ValidateConnect == nil {
		c.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
	}

	// A connection that refuses a write is closed. The pool would otherwise keep it for an hour, although its address
	// may lead to the primary by now.
	staysOpen := c.OnPgError
	c.OnPgError = func(conn *pgconn.PgConn, err *pgconn.PgError) bool {
		return err.Code != pgerrcode.ReadOnlySQLTransaction && staysOpen(conn, err)
	}
}
