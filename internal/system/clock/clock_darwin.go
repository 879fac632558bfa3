package clock

import "golang.org/x/sys/unix"

// These are two of the system's clocks. Only the first keeps counting while the machine is suspended.
const (
	withSleep    = unix.CLOCK_MONOTONIC_RAW
	withoutSleep = unix.CLOCK_UPTIME_RAW
)
