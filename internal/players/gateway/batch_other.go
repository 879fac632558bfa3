//go:build !linux

package gateway

import "syscall"

// batch is empty on systems without sendmmsg, where each packet takes a call of its own.
type batch struct{}

// send sends datagrams in order, and returns how many the socket has taken.
func (batch) send(fd uintptr, all []datagram) int {
	for i, d := range all {
		ip := d.to.address.Addr()
		port := int(d.to.address.Port())
		var to syscall.Sockaddr = &syscall.SockaddrInet6{Addr: ip.As16(), Port: port}
		if ip.Is4() {
			to = &syscall.SockaddrInet4{Addr: ip.As4(), Port: port}
		}
		if err := syscall.Sendto(int(fd), d.data, 0, to); err != nil {
			return i
		}
	}
	return len(all)
}
