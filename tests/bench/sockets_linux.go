package main

import (
	"fmt"
	"net"
	"runtime"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// sockets times the sending of one frame's datagrams, with a system call for each and with one call for every 64.
// Each datagram has a reader waiting for it, as it would at a bot.
func (b *bench) sockets() error {
	const players, perCall, frames = 1024, 64, 200
	// message is the kernel's struct mmsghdr.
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
			buf := make([]byte, len(packet))
			for {
				if _, err := conn.Read(buf); err != nil {
					return
				}
			}
		}()
		port := uint16(conn.LocalAddr().(*net.UDPAddr).Port)
		bigEndianPort := port<<8 | port>>8
		to := &unix.RawSockaddrInet4{Family: unix.AF_INET, Port: bigEndianPort, Addr: [4]byte{127, 0, 0, 1}}
		messages[i].Msghdr = unix.Msghdr{
			Name:    (*byte)(unsafe.Pointer(to)),
			Namelen: unix.SizeofSockaddrInet4,
			Iov:     data,
			Iovlen:  1,
		}
	}

	times := map[int][]time.Duration{} // by datagrams per call
	for frame := range 2 * frames {
		step := []int{1, perCall}[frame%2]
		began := time.Now()
		for i := 0; i < players; i += step {
			var errno unix.Errno
			if m := &messages[i]; step == 1 {
				_, _, errno = unix.Syscall6(unix.SYS_SENDTO, uintptr(fd),
					uintptr(unsafe.Pointer(&packet[0])), uintptr(len(packet)), 0,
					uintptr(unsafe.Pointer(m.Name)), uintptr(m.Namelen))
			} else {
				_, _, errno = unix.Syscall6(unix.SYS_SENDMMSG, uintptr(fd), uintptr(unsafe.Pointer(m)), perCall, 0, 0, 0)
			}
			if errno != 0 {
				return errno
			}
		}
		times[step] = append(times[step], time.Since(began)/players)
		time.Sleep(20 * time.Millisecond)
	}
	runtime.KeepAlive(messages)
	header("sendto", fmt.Sprint("sendmmsg of ", perCall))
	row(percentile(times[1], 50), percentile(times[perCall], 50))
	return nil
}
