// Package postgres connects to the database that --postgres names, and migrates its schemas.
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
	// defaultConns leaves connections for waking accounts while the sink and the vault's keeper have theirs.
	defaultConns = 8
)

// DB is a pool that connects when it is first used.
type DB struct {
	*pgxpool.Pool
	hangUp context.CancelFunc
}

// Open checks a URL, and does not connect. No error has the URL in it, since that has the password.
func Open(url string) (*DB, error) {
	config, err := parse(strings.TrimSpace(url))
	if err != nil {
		return nil, fmt.Errorf("--postgres: %w", err)
	}
	life, hangUp := context.WithCancel(context.Background())
	config.ConnConfig.DialFunc = dialUntil(life, config.ConnConfig.DialFunc)
	pool, err := pgxpool.NewWithConfig(life, config)
	if err != nil {
		hangUp()
		return nil, fmt.Errorf("--postgres: %w", err)
	}
	return &DB{pool, hangUp}, nil
}

func parse(url string) (*pgxpool.Config, error) {
	const form = "postgres://USER:PASSWORD@HOST:PORT/DATABASE"
	scheme, rest, _ := strings.Cut(url, "://")
	if scheme != "postgres" && scheme != "postgresql" {
		return nil, errors.New("give a URL such as " + form)
	}
	// Otherwise a part of the password would be taken for the host or the database, which errors name.
	if at := strings.LastIndex(rest, "@"); at >= 0 && strings.ContainsAny(rest[:at], "@/") {
		return nil, errors.New("write @ as %40 and / as %2F in the user, the password and the parameters")
	}
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		// The error begins with the URL, in which it hides the password only as well as it can.
		cause := err.Error()[strings.LastIndex(err.Error(), "`")+1:]
		if strings.Contains(cause, "as URL") || strings.Contains(cause, "password=") {
			cause = ": write % as %25 and a space as %20, and each parameter as name=value"
		}
		return nil, fmt.Errorf("the URL is not of the form %s%s", form, cause)
	}
	if !strings.Contains(rest, "pool_max_conns=") {
		config.MaxConns = defaultConns
	}
	c := config.ConnConfig
	// The same goes for a password among the parameters, with & in it or in place of the ?.
	stray := strings.ContainsAny(c.Host+c.Database+c.User, "=&")
	for name := range c.RuntimeParams {
		stray = stray || strings.Contains(rest, "password=") && name != "application_name" && name != "options"
	}
	if stray {
		return nil, errors.New("begin the parameters with ?, and write & as %26 in a password; beside password=, server settings go in options=")
	}
	if !strings.Contains(rest, "default_query_exec_mode=") {
		// This mode names no prepared statement, so it also works when a pooler changes the session between transactions.
		c.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	}
	seekPrimary(&c.Config)
	c.ConnectTimeout = cmp.Or(c.ConnectTimeout, connectTimeout)
	c.RuntimeParams["application_name"] = cmp.Or(c.RuntimeParams["application_name"], "worldd")
	c.RuntimeParams["client_encoding"] = "UTF8"
	return config, nil
}

type dialFunc = func(ctx context.Context, network, address string) (net.Conn, error)

// dialUntil gives connections that close when life ends. A polite goodbye would wait for a server that hangs.
func dialUntil(life context.Context, dial dialFunc) dialFunc {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return &boundConn{conn, context.AfterFunc(life, func() { _ = conn.Close() })}, nil
	}
}

type boundConn struct {
	net.Conn
	unbind func() bool
}

func (c *boundConn) Close() error {
	c.unbind()
	return c.Conn.Close()
}

// Close drops every connection at once.
func (db *DB) Close() {
	db.hangUp()
	db.Pool.Close()
}

// Describe makes one line of an error, which has one for each address that was tried.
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
