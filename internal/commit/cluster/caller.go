package cluster

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/worlddb/worldd/replay/raftconf"
)

// Caller opens connections to other nodes.
type Caller struct {
	tls  *tls.Config
	self func() Hello
}

// NewCaller returns a caller for the named node. self returns that node's hello.
func NewCaller(key Key, name string, self func() Hello) (*Caller, error) {
	config, err := key.tlsConfig(name)
	return &Caller{tls: config, self: self}, err
}

// call dials a node and exchanges hellos. It returns the connection and the other node's hello. A refusal is reported
// in that hello, and not as an error.
func (c *Caller) call(ctx context.Context, to raftconf.Member, purpose Purpose) (net.Conn, Hello, error) {
	ctx, cancel := context.WithTimeout(ctx, helloTimeout)
	defer cancel()
	conn, err := (&tls.Dialer{Config: c.tls}).DialContext(ctx, "tcp", to.Address)
	if _, unverified := errors.AsType[*tls.CertificateVerificationError](err); unverified {
		return nil, Hello{}, ErrWrongKey
	}
	if err != nil {
		return nil, Hello{}, err
	}

	// A deadline in the past interrupts the exchange when ctx ends.
	disarm := context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Unix(1, 0)) })
	own := c.self()
	other := Hello{}
	own.Purpose = purpose
	own.To = to.ID
	err = writeHello(conn, own)
	if err == nil {
		other, err = readHello(conn)
	}
	inTime := disarm()
	if !inTime || err != nil {
		_ = conn.Close()
		return nil, Hello{}, cmp.Or(ctx.Err(), err)
	}
	return conn, other, nil
}

// Answer is the result of a probe: the other node's hello, or an error.
type Answer struct {
	Hello
	Err error
}

// Probe asks whichever node is at an address to describe itself.
func (c *Caller) Probe(ctx context.Context, address string, purpose Purpose) Answer {
	conn, hello, err := c.call(ctx, raftconf.Member{Address: address}, purpose)
	if err == nil {
		_ = conn.Close() // a probe ends with the hellos
	}
	return Answer{Hello: hello, Err: err}
}

// ProbeAll probes the peers concurrently, and returns their answers by name.
func (c *Caller) ProbeAll(ctx context.Context, peers raftconf.Peers, purpose Purpose) map[string]Answer {
	answers := map[string]Answer{}
	var mu sync.Mutex
	var wg sync.WaitGroup
	for name, address := range peers {
		wg.Go(func() {
			answer := c.Probe(ctx, address, purpose)
			mu.Lock()
			defer mu.Unlock()
			answers[name] = answer
		})
	}
	wg.Wait()
	return answers
}
