package clock

import (
	"time"

	"golang.org/x/sys/unix"
)

// suspendedTime returns how long the machine has been suspended since it booted. The clocks are read in an order in
// which a delay between the two readings can only lower the result.
func suspendedTime() time.Duration {
	var with, without unix.Timespec
	if unix.ClockGettime(withSleep, &with) != nil || unix.ClockGettime(withoutSleep, &without) != nil {
		return 0
	}
	return time.Duration(with.Nano() - without.Nano())
}
