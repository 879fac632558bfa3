//go:build !linux

package gateway

import "syscall"

type batch struct{}

// send returns how many the socket has taken, from the first on.
func (batch) send(fd uintptr, all []datagram) int {
	for i, d := range all {
		ip := d.to.address.Addr()
		port := int(d.to.address.Port())
		var to syscall.Sockaddr = &syscall.SockaddrInet6{Addr: ip.As16(), Port: port}
		if ip.Is4() {
			to = &syscall.SockaddrInet4{Addr: ip.As4(), Port: port}
		}
		if syscall.Sendto(int(fd), d.data, 0, to) != nil {
			return i
		}
	}
	return len(all)
}
