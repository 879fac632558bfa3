package main

import (
	"fmt"
	"net"
	"runtime"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// sockets times a frame's datagrams, with a system call for each and with one for 64. Each has a reader waiting, as a bot's has.
func (b *bench) sockets() error {
	const players, inCall, frames = 1024, 64, 200
	type message struct {
		unix.Msghdr
		sent uint32
	}
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	packet := make([]byte, 300)
	messages := make([]message, players)
	data := &unix.Iovec{Base: &packet[0]}
	data.SetLen(len(packet))
	for i := range messages {
		conn, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
		if err != nil {
			return err
		}
		defer conn.Close()
		go func() {
			for buf, err := make([]byte, len(packet)), error(nil); err == nil; {
				_, err = conn.Read(buf)
			}
		}()
		port := uint16(conn.LocalAddr().(*net.UDPAddr).Port)
		to := &unix.RawSockaddrInet4{Family: unix.AF_INET, Port: port<<8 | port>>8, Addr: [4]byte{127, 0, 0, 1}}
		messages[i].Msghdr = unix.Msghdr{Name: (*byte)(unsafe.Pointer(to)), Namelen: unix.SizeofSockaddrInet4, Iov: data, Iovlen: 1}
	}
	times := map[int][]time.Duration{}
	for frame := range 2 * frames {
		step := []int{1, inCall}[frame%2]
		began := time.Now()
		for i := 0; i < players; i += step {
			var errno unix.Errno
			if m := &messages[i]; step == 1 {
				_, _, errno = unix.Syscall6(unix.SYS_SENDTO, uintptr(fd), uintptr(unsafe.Pointer(&packet[0])), uintptr(len(packet)), 0, uintptr(unsafe.Pointer(m.Name)), uintptr(m.Namelen))
			} else {
				_, _, errno = unix.Syscall6(unix.SYS_SENDMMSG, uintptr(fd), uintptr(unsafe.Pointer(m)), inCall, 0, 0, 0)
			}
			if errno != 0 {
				return errno
			}
		}
		times[step] = append(times[step], time.Since(began)/players)
		time.Sleep(20 * time.Millisecond)
	}
	runtime.KeepAlive(messages)
	header("sendto", fmt.Sprint("sendmmsg of ", inCall))
	row(percentile(times[1], 50), percentile(times[inCall], 50))
	return nil
}
