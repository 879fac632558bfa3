package pgtest

import (
	"io"
	"net"
	"sync"
	"sync/atomic"
)

// Fate is what a proxy does with one write of a client.
type Fate int

// The fates. Either loss also closes the connection.
const (
	Pass Fate = iota
	LoseRequest
	LoseReply // once the server has given it
	Hang      // the connection stays open, and carries nothing more
)

// Proxy stands between clients and a server.
type Proxy struct {
	listener net.Listener
	judge    atomic.Pointer[func(request []byte) Fate]
}

// NewProxy returns a proxy that ends with the test, and passes everything until it has a judge.
func (db DB) NewProxy() *Proxy {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		db.t.Fatal(err)
	}
	db.t.Cleanup(func() { _ = listener.Close() })
	p := &Proxy{listener: listener}
	p.Judge(nil)
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go p.relay(client, db.Address)
		}
	}()
	return p
}

// URL returns the server's URL by way of the proxy.
func (p *Proxy) URL() string { return urlAt(p.listener.Addr().String()) }

// Judge sets the function that decides each write's fate. It is called for one at a time.
func (p *Proxy) Judge(judge func(request []byte) Fate) {
	var mu sync.Mutex
	p.judge.Store(new(func(request []byte) Fate {
		mu.Lock()
		if judge == nil {
			mu.Unlock()
			return Pass
		}
		defer mu.Unlock()
		return judge(request)
	}))
}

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
		for buf := make([]byte, 64<<10); ; {
			n, err := server.Read(buf)
			if err != nil || loseReply.Load() {
				return
			}
			_, _ = client.Write(buf[:n]) // the other half finds a closed client
		}
	}()
	for buf := make([]byte, 64<<10); ; {
		n, err := client.Read(buf)
		if err != nil {
			return
		}
		switch (*p.judge.Load())(buf[:n]) {
		case LoseRequest:
			return
		case Hang:
			_, _ = io.Copy(io.Discard, client)
			return
		case LoseReply:
			loseReply.Store(true)
		}
		_, _ = server.Write(buf[:n]) // the other half finds a closed server
	}
}
