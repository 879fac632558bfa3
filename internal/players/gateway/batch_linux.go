package gateway

import (
	"encoding/binary"
	"unsafe"

	"golang.org/x/sys/unix"
)

// batch holds the arguments of sendmmsg.
type batch struct {
	messages [packetsInCall]struct {
		unix.Msghdr
		_ uint32 // where the kernel puts the number of bytes sent
	}
	data      [packetsInCall]unix.Iovec
	addresses [packetsInCall][unix.SizeofSockaddrInet6]byte
}

// send sends datagrams in order, and returns how many the socket has taken.
func (b *batch) send(fd uintptr, all []datagram) int {
	for i, d := range all {
		// The bytes are those of a sockaddr_in or a sockaddr_in6.
		address := b.addresses[i][:]
		size := unix.SizeofSockaddrInet6
		clear(address)
		binary.BigEndian.PutUint16(address[2:], d.to.address.Port())
		if ip := d.to.address.Addr(); ip.Is4() {
			binary.NativeEndian.PutUint16(address, unix.AF_INET)
			*(*[4]byte)(address[4:]) = ip.As4()
			size = unix.SizeofSockaddrInet4
		} else {
			binary.NativeEndian.PutUint16(address, unix.AF_INET6)
			*(*[16]byte)(address[8:]) = ip.As16()
		}
		b.data[i].Base = unsafe.SliceData(d.data)
		b.data[i].SetLen(len(d.data))
		b.messages[i].Msghdr = unix.Msghdr{Name: &address[0], Namelen: uint32(size), Iov: &b.data[i], Iovlen: 1}
	}
	sent, _, errno := unix.Syscall6(unix.SYS_SENDMMSG,
		fd, uintptr(unsafe.Pointer(&b.messages)), uintptr(len(all)), 0, 0, 0)
	if errno != 0 {
		return 0
	}
	return int(sent)
}
