package clock

import (
	"time"

	"golang.org/x/sys/unix"
)

// suspendedTime returns for how long the machine has slept since it booted. A delay between its readings only lowers it.
func suspendedTime() time.Duration {
	var with, without unix.Timespec
	if unix.ClockGettime(withSleep, &with) != nil || unix.ClockGettime(withoutSleep, &without) != nil {
		return 0
	}
	return time.Duration(with.Nano() - without.Nano())
}
