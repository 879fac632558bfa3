package tests

import (
	"bytes"
	"io"
	"net"
	"regexp"
	"sync"
	"testing"

	"github.com/worlddb/worldd/internal/testing/harness"
)

// links stands between the nodes of a cluster. Where a link is cut, bytes wait, as on a
// network that drops them: neither end is told.
type links struct {
	mu      sync.Mutex
	changed sync.Cond
	cut     func(sender, receiver, caller string) bool
}

// interpose gives each node a proxy as its address.
func interpose(t *testing.T, c *harness.Cluster) *links {
	l := &links{}
	l.changed.L = &l.mu
	t.Cleanup(func() { l.set(nil) })
	for _, n := range c.Nodes {
		n.Peer = harness.FreeAddress()
		listener, err := net.Listen("tcp", n.Peer)
		must(t, err)
		t.Cleanup(func() { _ = listener.Close() })
		go func() {
			for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
				go l.relay(conn, n)
			}
		}()
	}
	return l
}

func (l *links) set(cut func(sender, receiver, caller string) bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cut = cut
	l.changed.Broadcast()
}

// callerName matches the calling node's name, which is unencrypted in the first TLS message.
var callerName = regexp.MustCompile(`from-(\w+)\.nodes`)

func (l *links) relay(in net.Conn, to *harness.Node) {
	defer in.Close()
	first := make([]byte, 4096)
	size, _ := io.ReadAtLeast(in, first, 512)
	match := callerName.FindSubmatch(first[:size])
	out, err := net.Dial("tcp", to.Listen)
	if err != nil {
		return
	}
	defer out.Close()
	if match == nil {
		return
	}
	caller := string(match[1])
	done := make(chan bool, 2)
	go l.pump(out, io.MultiReader(bytes.NewReader(first[:size]), in), caller, to.Name, caller, done)
	go l.pump(in, out, to.Name, caller, caller, done)
	<-done
}

func (l *links) pump(dst io.Writer, src io.Reader, sender, receiver, caller string, done chan<- bool) {
	buf := make([]byte, 32<<10)
	for {
		n, err := src.Read(buf)
		l.mu.Lock()
		for l.cut != nil && sender != receiver && l.cut(sender, receiver, caller) {
			l.changed.Wait()
		}
		l.mu.Unlock()
		if _, writeErr := dst.Write(buf[:n]); err != nil || writeErr != nil {
			done <- true
			return
		}
	}
}
