package clock

import "golang.org/x/sys/unix"

// The system's clocks that count the time for which the machine has slept, and that do not.
const (
	withSleep    = unix.CLOCK_BOOTTIME
	withoutSleep = unix.CLOCK_MONOTONIC
)
