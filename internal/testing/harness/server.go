package harness

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/worlddb/worldd/client"
)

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

// Launch starts the process without waiting for it. The extra flags apply to this start only.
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

// Ready reports whether /readyz answers 200.
func (s *Server) Ready() bool {
	resp, err := (&http.Client{Timeout: 2 * time.Second}).Get(s.URL() + "/readyz")
	return err == nil && resp.Body.Close() == nil && resp.StatusCode == http.StatusOK
}

// AwaitReady waits until the server is ready. If it exits or hangs instead, the error has the server's log.
func (s *Server) AwaitReady() error {
	if err := Await("/readyz", func() bool { return s.Exited() || s.Ready() }); err != nil || s.Exited() {
		return fmt.Errorf("worldd is not ready: %w\n%s", errors.Join(err, s.End(syscall.SIGKILL)), s.Log())
	}
	return nil
}

// Kill sends SIGKILL, if the server was started, and waits for it to exit.
func (s *Server) Kill() {
	if s.Process != nil {
		_ = s.End(syscall.SIGKILL)
	}
}

// Connect returns a client of the servers.
func Connect(servers ...*Server) *client.Client {
	config := client.Config{Token: Token, RetryFor: hangTimeout}
	for _, s := range servers {
		config.Servers = append(config.Servers, s.URL())
	}
	c, err := client.New(config)
	if err != nil {
		panic(err) // the URLs are the harness's own
	}
	return c
}
