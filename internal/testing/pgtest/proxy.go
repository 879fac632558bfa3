package pgtest

import (
	"io"
	"net"
	"sync"
	"sync/atomic"
)

const relayBufferBytes = 64 << 10

// Fate is what a proxy does with one write of a client.
type Fate int

const (
	// Pass forwards the write.
	Pass Fate = iota
	// LoseRequest closes the connection without forwarding the write.
	LoseRequest
	// LoseReply forwards the write, and closes the connection when the server replies.
	LoseReply
	// Hang leaves the connection open, and forwards nothing more from the client.
	Hang
)

// Proxy stands between clients and a server, and loses requests or replies on demand.
type Proxy struct {
	listener net.Listener
	decide   atomic.Pointer[func(request []byte) Fate]
}

// NewProxy returns a proxy that ends with the test. It forwards everything at first.
func (db DB) NewProxy() *Proxy {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	db.must(err)
	db.t.Cleanup(func() { _ = listener.Close() })
	p := &Proxy{listener: listener}
	p.SetFates(nil)
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.relay(client, db.Address)
		}
	}()
	return p
}

// URL returns the server's URL by way of the proxy.
func (p *Proxy) URL() string { return urlAt(p.listener.Addr().String()) }

// SetFates sets the function that decides each write's fate. Calls of that function never overlap. With nil, every
// write passes.
func (p *Proxy) SetFates(decide func(request []byte) Fate) {
	var mu sync.Mutex
	p.decide.Store(new(func(request []byte) Fate {
		if decide == nil {
			return Pass
		}
		mu.Lock()
		defer mu.Unlock()
		return decide(request)
	}))
}

// relay carries one client's connection to the server at address.
func (p *Proxy) relay(client net.Conn, address string) {
	defer client.Close()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer server.Close()

	var loseReply atomic.Bool
	go func() {
		defer client.Close()
		buf := make([]byte, relayBufferBytes)
		for {
			n, err := server.Read(buf)
			if err != nil || loseReply.Load() {
				return
			}
			_, _ = client.Write(buf[:n]) // the loop below notices a closed client
		}
	}()

	buf := make([]byte, relayBufferBytes)
	for {
		n, err := client.Read(buf)
		if err != nil {
			return
		}
		switch (*p.decide.Load())(buf[:n]) {
		case LoseRequest:
			return
		case Hang:
			_, _ = io.Copy(io.Discard, client)
			return
		case LoseReply:
			loseReply.Store(true)
		}
		_, _ = server.Write(buf[:n]) // the goroutine above notices a closed server
	}
}
