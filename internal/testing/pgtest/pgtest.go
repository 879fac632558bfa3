// Package pgtest runs a real PostgreSQL in a temporary directory, for tests and benchmarks.
package pgtest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/worlddb/worldd/internal/testing/harness"
)

// Password is the password of the server's only user.
const Password = "correct-horse"

// Server is a PostgreSQL that can be stopped and started again on the same directory and port.
type Server struct {
	Address string

	bin      string // the directory of PostgreSQL's programs
	dir      string
	settings []string
	owner    *syscall.Credential // PostgreSQL refuses to run as root
	process  *harness.Process
}

// findBin returns the directory of PostgreSQL's programs, which Debian keeps off the PATH.
func findBin() (string, error) {
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(found) > 0 {
		return filepath.Dir(found[len(found)-1]), nil
	}
	initdb, err := exec.LookPath("initdb")
	if err != nil {
		return "", errors.New(
			"PostgreSQL is not installed: make test and make bench install it, and go test -short does without")
	}
	return filepath.Dir(initdb), nil
}

// Launch creates a server in a new directory within parent, and starts it. Every user must be able to enter parent.
func Launch(parent string, settings ...string) (_ *Server, err error) {
	loopbackOnly := []string{"listen_addresses=127.0.0.1", "unix_socket_directories="}
	s := &Server{Address: harness.FreeAddress(), settings: slices.Concat(loopbackOnly, settings)}
	s.bin, err = findBin()
	if err != nil {
		return nil, err
	}
	s.dir, err = os.MkdirTemp(parent, "worldd-postgres")
	if err != nil {
		return nil, err
	}
	if err := s.initAndStart(); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Server) initAndStart() error {
	if err := s.dropRoot(); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(s.dir, "password"), []byte(Password), 0o644); err != nil {
		return err
	}
	_, err := s.Run("", "initdb", "-D", "data", "-U", "worldd", "--auth=password", "--pwfile=password",
		"--no-locale", "--encoding=UTF8", "--no-sync")
	if err != nil {
		return err
	}
	return s.Start()
}

// dropRoot gives the directory to the user nobody, and has the programs run as that user, if this process is root.
func (s *Server) dropRoot() error {
	if os.Geteuid() != 0 {
		return nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return err
	}
	uid, _ := strconv.Atoi(nobody.Uid)
	gid, _ := strconv.Atoi(nobody.Gid)
	s.owner = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	return os.Chown(s.dir, uid, gid)
}

// command prepares one of PostgreSQL's programs, with an environment that points it at the server.
func (s *Server) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(s.bin, name), args...)
	cmd.Dir = s.dir
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: s.owner}
	cmd.Env = []string{
		"PGHOST=127.0.0.1", "PGPORT=" + portOf(s.Address), "PGUSER=worldd", "PGPASSWORD=" + Password,
		"PGDATABASE=postgres", "PGCLIENTENCODING=UTF8", "PATH=" + os.Getenv("PATH"),
	}
	return cmd
}

// Run runs one of PostgreSQL's programs on the server, and returns what it printed.
func (s *Server) Run(input, name string, args ...string) (string, error) {
	cmd := s.command(name, args...)
	cmd.Stdin = strings.NewReader(input)
	out, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s", name, err, out)
	}
	return strings.TrimSpace(string(out)), err
}

// Start starts the server, and waits until it takes connections.
func (s *Server) Start() (err error) {
	args := []string{"-D", "data"}
	log := filepath.Join(s.dir, "log")
	for _, setting := range s.settings {
		args = append(args, "-c", setting)
	}
	s.process, err = harness.Launch(s.command("postgres", args...), log)
	if err != nil {
		return err
	}
	err = harness.Await("PostgreSQL", func() bool {
		_, err := s.Query("SELECT 1")
		return err == nil || s.process.Exited()
	})
	if s.process.Exited() {
		text, _ := os.ReadFile(log)
		return fmt.Errorf("PostgreSQL did not start:\n%s", text)
	}
	return err
}

// Crash stops the server without a checkpoint, so that its next start replays its write-ahead log.
func (s *Server) Crash() {
	if s.process != nil {
		_ = s.process.End(syscall.SIGQUIT)
	}
}

// Close ends the server and removes its directory.
func (s *Server) Close() {
	s.Crash()
	_ = os.RemoveAll(s.dir)
}

func portOf(address string) string { return strings.TrimPrefix(address, "127.0.0.1:") }

func urlAt(address string) string {
	return "postgres://worldd:" + Password + "@" + address + "/postgres?sslmode=disable"
}

// URL returns the server's URL, with the password.
func (s *Server) URL() string { return urlAt(s.Address) }

// Query runs statements, and returns the last statement's rows as psql -At prints them, except that NULL is shown.
func (s *Server) Query(sql string) (string, error) {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, s.URL())
	if err != nil {
		return "", err
	}
	defer func() { _ = conn.Close(ctx) }()
	results, err := conn.PgConn().Exec(ctx, sql).ReadAll()
	if err != nil {
		return "", fmt.Errorf("%w\nin %s", err, sql)
	}

	var lines []string
	for _, row := range results[len(results)-1].Rows {
		cells := slices.Repeat([]string{"NULL"}, len(row))
		for i, cell := range row {
			if cell != nil {
				cells[i] = string(cell)
			}
		}
		lines = append(lines, strings.Join(cells, "|"))
	}
	return strings.Join(lines, "\n"), nil
}

// DB is a server that belongs to a test.
type DB struct {
	*Server
	t testing.TB
}

// Start starts a server that ends with the test. A test that is run with -short is skipped.
func Start(t testing.TB) DB {
	t.Helper()
	if testing.Short() {
		t.Skip("it needs PostgreSQL, and -short needs only Go: make test runs it")
	}
	// No test cuts this machine's power, so the syncs would only cost time.
	s, err := Launch("", "fsync=off", "shared_buffers=32MB", "timezone=UTC")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return DB{s, t}
}

// SQL is Query for statements that must succeed.
func (db DB) SQL(sql string) string {
	db.t.Helper()
	rows, err := db.Query(sql)
	db.must(err)
	return rows
}

// Expect fails the test unless a query returns exactly these rows.
func (db DB) Expect(sql string, want ...string) {
	db.t.Helper()
	if got := db.SQL(sql); got != strings.Join(want, "\n") {
		db.t.Fatalf("%s\ngave:\n%s\nwant:\n%s", sql, got, strings.Join(want, "\n"))
	}
}

func (db DB) must(err error) {
	db.t.Helper()
	if err != nil {
		db.t.Fatal(err)
	}
}
