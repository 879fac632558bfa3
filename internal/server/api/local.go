package api

import (
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

// proxyHeaders are the headers that proxies add to a request.
var proxyHeaders = []string{"Forwarded", "Via", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto", "X-Real-Ip"}

// isLocal reports whether a request on a loopback listener comes from a program on this machine. It is false for a
// caller behind a proxy, and for a foreign page whose host name has been pointed at the loopback address.
func isLocal(r *http.Request) bool {
	if isProxied(r) {
		return false
	}
	host := strings.ToLower((&url.URL{Host: r.Host}).Hostname())
	address, _ := netip.ParseAddr(host)
	return host == "localhost" || address.IsLoopback()
}

// isProxied reports whether a request shows any sign of having passed through a proxy.
func isProxied(r *http.Request) bool {
	for _, header := range proxyHeaders {
		if len(r.Header[header]) > 0 {
			return true
		}
	}
	// A bare proxy_pass in nginx adds no header, and names the loopback address as the host. But it speaks HTTP/1.0,
	// which no client does.
	if !r.ProtoAtLeast(1, 1) {
		return true
	}
	// The common way to let WebSockets through nginx sets this header on every request, even on one that asks for no
	// upgrade.
	return strings.EqualFold(r.Header.Get("Connection"), "upgrade") && r.Header.Get("Upgrade") == ""
}
