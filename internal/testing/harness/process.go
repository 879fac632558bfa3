package harness

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// Process is a child process whose output goes to a file.
type Process struct {
	*exec.Cmd
	exited chan struct{}
	err    error // how the process exited; set before exited is closed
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
	case <-time.After(hangTimeout):
		return errors.Join(errors.New("the process did not end"), p.Process.Kill())
	}
}
