// Package postgres connects to the database that --postgres names, and migrates its two schemas: the sink's and the
// vault's.
//
// No error contains the URL, because the URL contains the password. Nothing relies on state that outlasts a
// transaction, so a pooler in transaction mode may stand in between. A schema's migrations run in one transaction, so a
// failure leaves nothing to repair.
package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	connectTimeout = 5 * time.Second
	// defaultConns leaves connections free for waking accounts while the sink and the vault's upkeep hold theirs.
	defaultConns = 8
)

// DB is a connection pool that connects when it is first used.
type DB struct {
	*pgxpool.Pool
	dropConns context.CancelFunc
}

// Open checks a URL and returns a pool for it. It does not connect.
func Open(url string) (*DB, error) {
	config, err := parseURL(strings.TrimSpace(url))
	if err != nil {
		return nil, fmt.Errorf("--postgres: %w", err)
	}
	lifetime, dropConns := context.WithCancel(context.Background())
	config.ConnConfig.DialFunc = dialUntil(lifetime, config.ConnConfig.DialFunc)
	pool, err := pgxpool.NewWithConfig(lifetime, config)
	if err != nil {
		dropConns()
		return nil, fmt.Errorf("--postgres: %w", err)
	}
	return &DB{Pool: pool, dropConns: dropConns}, nil
}

// parseURL turns a URL into the pool's configuration, with our defaults for what the URL does not set. It rejects a URL
// in which a part of the password might be mistaken for another field, because later errors print those fields.
func parseURL(url string) (*pgxpool.Config, error) {
	const form = "postgres://USER:PASSWORD@HOST:PORT/DATABASE"
	scheme, rest, _ := strings.Cut(url, "://")
	if scheme != "postgres" && scheme != "postgresql" {
		return nil, errors.New("give a URL such as " + form)
	}
	if at := strings.LastIndex(rest, "@"); at >= 0 && strings.ContainsAny(rest[:at], "@/") {
		return nil, errors.New("write @ as %40 and / as %2F in the user, the password and the parameters")
	}
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, fmt.Errorf("the URL is not of the form %s%s", form, causeWithoutURL(err))
	}
	conn := config.ConnConfig
	if mayExposePassword(conn, strings.Contains(rest, "password=")) {
		return nil, errors.New("begin the parameters with ?, and write & as %26 in a password; " +
			"beside password=, server settings go in options=")
	}

	if !strings.Contains(rest, "pool_max_conns=") {
		config.MaxConns = defaultConns
	}
	if !strings.Contains(rest, "default_query_exec_mode=") {
		// This mode names no prepared statement, so it works when a pooler changes the session between transactions.
		conn.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	}
	preferPrimary(&conn.Config)
	conn.ConnectTimeout = cmp.Or(conn.ConnectTimeout, connectTimeout)
	conn.RuntimeParams["application_name"] = cmp.Or(conn.RuntimeParams["application_name"], "worldd")
	conn.RuntimeParams["client_encoding"] = "UTF8"
	return config, nil
}

// causeWithoutURL returns the part of pgx's parse error that is safe to print. That error begins with the URL in
// backquotes, in which pgx cannot always hide the password.
func causeWithoutURL(err error) string {
	text := err.Error()
	cause := text[strings.LastIndex(text, "`")+1:]
	if strings.Contains(cause, "as URL") || strings.Contains(cause, "password=") {
		return ": write % as %25 and a space as %20, and each parameter as name=value"
	}
	return cause
}

// mayExposePassword reports whether a password parameter may have spilled into other fields, as it does if it contains
// an &, or if the parameters begin with & in place of ?.
func mayExposePassword(conn *pgx.ConnConfig, hasPasswordParam bool) bool {
	if strings.ContainsAny(conn.Host+conn.Database+conn.User, "=&") {
		return true
	}
	for name := range conn.RuntimeParams {
		if hasPasswordParam && name != "application_name" && name != "options" {
			return true
		}
	}
	return false
}

type dialFunc = func(ctx context.Context, network, address string) (net.Conn, error)

// dialUntil wraps dial so that its connections are closed when lifetime ends. Ending them through the Postgres protocol
// would wait for a server that hangs.
func dialUntil(lifetime context.Context, dial dialFunc) dialFunc {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		unbind := context.AfterFunc(lifetime, func() { _ = conn.Close() })
		return &boundConn{Conn: conn, unbind: unbind}, nil
	}
}

// boundConn is a connection that is closed when a context ends.
type boundConn struct {
	net.Conn
	unbind func() bool
}

// Close implements net.Conn.
func (c *boundConn) Close() error {
	c.unbind()
	return c.Conn.Close()
}

// Close drops every connection without waiting for the server.
func (db *DB) Close() {
	db.dropConns()
	db.Pool.Close()
}

// Describe formats an error as one line. A connection error has a line for each address that was tried, so repeated
// lines are dropped.
func Describe(err error) string {
	var lines []string
	for line := range strings.Lines(strings.ToValidUTF8(err.Error(), "?")) {
		line = strings.TrimSpace(line)
		if len(lines) == 0 || line != lines[len(lines)-1] {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, " ")
}
