package api

import (
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

// proxyHeaders are those that proxies add to a request.
var proxyHeaders = []string{"Forwarded", "Via", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto", "X-Real-Ip"}

// isLocal tells a program on this machine from a caller behind a proxy, and from a foreign page whose name has been pointed here.
// It is for requests on a loopback listener.
func isLocal(r *http.Request) bool {
	if isProxied(r) {
		return false
	}
	host := strings.ToLower((&url.URL{Host: r.Host}).Hostname())
	address, _ := netip.ParseAddr(host)
	return host == "localhost" || address.IsLoopback()
}

func isProxied(r *http.Request) bool {
	for _, header := range proxyHeaders {
		if len(r.Header[header]) > 0 {
			return true
		}
	}
	// A bare proxy_pass of nginx adds no header, and names the loopback as the host. It speaks HTTP/1.0, as no client does.
	if !r.ProtoAtLeast(1, 1) {
		return true
	}
	// The common way to let WebSockets through nginx sets this header on every request, also on those that ask for no upgrade.
	return strings.EqualFold(r.Header.Get("Connection"), "upgrade") && r.Header.Get("Upgrade") == ""
}
