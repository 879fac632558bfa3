// Package harness builds and runs the real binaries, for the end-to-end tests and the benchmarks.
package harness

import (
	"fmt"
	"math/rand/v2"
	"net"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"sync/atomic"
	"time"
)

// Token is the admin token of every server that the harness starts.
const Token = "harness-token"

// hangTimeout bounds every wait. It detects a hang, and says nothing about speed.
const hangTimeout = 2 * time.Minute

// FlatWorldManifest returns the path of a manifest with two flat zones and no rules.
func FlatWorldManifest() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "field.toml")
}

// Binaries is a directory that holds worldd and worldctl.
type Binaries string

// Build compiles the binaries into dir.
func Build(dir string, flags ...string) (Binaries, error) {
	args := slices.Concat([]string{"build", "-o", dir + "/"}, flags, []string{"github.com/worlddb/worldd/cmd/..."})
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

// nextPort is the last port that FreeAddress tried. The ports are below the kernel's ephemeral range, so an outgoing
// connection cannot take one while its server is down.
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
		}
		if l, err := net.ListenPacket("udp", address); err == nil && l.Close() == nil {
			return address
		}
	}
}

// Await polls until done returns true. If that takes too long, it returns an error that names what was awaited.
func Await(what string, done func() bool) error {
	deadline := time.Now().Add(hangTimeout)
	for !done() {
		if time.Now().After(deadline) {
			return fmt.Errorf("gave up waiting for %s", what)
		}
		time.Sleep(2 * time.Millisecond)
	}
	return nil
}
