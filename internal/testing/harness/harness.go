// Package harness builds and runs the real binaries, for the end-to-end tests and the benchmarks.
package harness

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/worlddb/worldd/client"
)

// Token is the admin token of every server that the harness starts.
const Token = "harness-token"

// patience bounds every wait. It detects a hang, and says nothing about speed.
const patience = 2 * time.Minute

// Field returns the path of a manifest with two flat zones and no rules.
func Field() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "field.toml")
}

// Binaries is a directory that holds worldd and worldctl.
type Binaries string

// Build compiles the binaries into dir.
func Build(dir string, flags ...string) (Binaries, error) {
	args := append(append([]string{"build", "-o", dir + "/"}, flags...), "github.com/worlddb/worldd/cmd/...")
	if out, err := exec.Command("go", args...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build: %w\n%s", err, out)
	}
	return Binaries(dir), nil
}

// Command returns one of the binaries, ready to run with the harness's token and no other setting from outside.
func (b Binaries) Command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(string(b), name), args...)
	cmd.Env = []string{"WORLDD_ADMIN_TOKEN=" + Token, "GORACE=halt_on_error=1 atexit_sleep_ms=0"}
	return cmd
}

// Ctl runs worldctl and returns what it printed.
func (b Binaries) Ctl(args ...string) ([]byte, error) {
	out, err := b.Command("worldctl", args...).CombinedOutput()
	if err != nil {
		err = fmt.Errorf("worldctl %v: %w\n%s", args, err, out)
	}
	return out, err
}

// Ports below the kernel's own range cannot be taken by an outgoing connection while a server is down.
var nextPort = func() *atomic.Int32 {
	var port atomic.Int32
	port.Store(10_000 + rand.Int32N(20_000))
	return &port
}()

// FreeAddress returns a loopback address on which nothing listens, by TCP or by UDP.
func FreeAddress() string {
	for {
		address := fmt.Sprint("127.0.0.1:", nextPort.Add(1))
		if l, err := net.Listen("tcp", address); err != nil || l.Close() != nil {
			continue
		} else if l, err := net.ListenPacket("udp", address); err == nil && l.Close() == nil {
			return address
		}
	}
}

// Process is a child process whose output goes to a file.
type Process struct {
	*exec.Cmd
	exited chan struct{}
	err    error
}

// Launch starts cmd, and appends its output to the file log.
func Launch(cmd *exec.Cmd, log string) (*Process, error) {
	f, err := os.OpenFile(log, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	cmd.Stdout = f
	cmd.Stderr = f
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &Process{Cmd: cmd, exited: make(chan struct{})}
	go func() {
		p.err = cmd.Wait()
		close(p.exited)
	}()
	return p, nil
}

// Exited reports whether the process has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// End sends a signal and returns how the process exited. Signal 0 only waits.
func (p *Process) End(signal syscall.Signal) error {
	_ = p.Process.Signal(signal) // it may have ended by itself
	select {
	case <-p.exited:
		return p.err
	case <-time.After(patience):
		return errors.Join(errors.New("the process did not end"), p.Process.Kill())
	}
}

// Await polls until done is true.
func Await(what string, done func() bool) error {
	for deadline := time.Now().Add(patience); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			return fmt.Errorf("gave up waiting for %s", what)
		}
	}
	return nil
}

// Server is a worldd that can be started again on the same directory and address.
type Server struct {
	*Process
	Binaries     Binaries
	Dir, Address string
	Flags, Env   []string
}

// NewServer describes a server, and does not start it.
func (b Binaries) NewServer(dir string, flags ...string) *Server {
	return &Server{Binaries: b, Dir: dir, Address: FreeAddress(), Flags: flags}
}

// URL returns the API's base URL.
func (s *Server) URL() string { return "http://" + s.Address }

// Log returns all that the server has printed.
func (s *Server) Log() string {
	text, _ := os.ReadFile(s.Dir + ".log")
	return string(text)
}

// Launch starts the process, with more flags for this once.
func (s *Server) Launch(flags ...string) (err error) {
	args := slices.Concat([]string{"serve", "--data", s.Dir, "--http", s.Address, "--udp", s.Address}, s.Flags, flags)
	cmd := s.Binaries.Command("worldd", args...)
	cmd.Env = append(cmd.Env, s.Env...)
	s.Process, err = Launch(cmd, s.Dir+".log")
	return err
}

// Start starts the process and waits until it is ready.
func (s *Server) Start(flags ...string) error {
	if err := s.Launch(flags...); err != nil {
		return err
	}
	return s.AwaitReady()
}

// Ready asks /readyz.
func (s *Server) Ready() bool {
	resp, err := (&http.Client{Timeout: 2 * time.Second}).Get(s.URL() + "/readyz")
	return err == nil && resp.Body.Close() == nil && resp.StatusCode == http.StatusOK
}

// AwaitReady waits for /readyz, or for the process to fail.
func (s *Server) AwaitReady() error {
	if err := Await("/readyz", func() bool { return s.Exited() || s.Ready() }); err != nil || s.Exited() {
		return fmt.Errorf("worldd is not ready: %w\n%s", errors.Join(err, s.End(syscall.SIGKILL)), s.Log())
	}
	return nil
}

// Kill sends SIGKILL, if the server was started, and waits.
func (s *Server) Kill() {
	if s.Process != nil {
		_ = s.End(syscall.SIGKILL)
	}
}

// Connect returns a client of the servers.
func Connect(servers ...*Server) *client.Client {
	config := client.Config{Token: Token, RetryFor: patience}
	for _, s := range servers {
		config.Servers = append(config.Servers, s.URL())
	}
	c, err := client.New(config)
	if err != nil {
		panic(err) // the URLs are the harness's own
	}
	return c
}
