//go:build !linux

package main

func (*bench) sockets() error {
	note("only Linux has sendmmsg")
	return nil
}
