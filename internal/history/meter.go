package history

import "unsafe"

// Meter charges what a search keeps in memory to its caller. A nil Meter charges nothing.
type Meter struct {
	// Take reserves more memory. If it returns an error, the search ends with that error.
	Take func(bytes int64) error
	// Give releases memory that Take reserved.
	Give func(bytes int64)

	used, reserved int64
}

// meterStep is reserved ahead of need, so that most calls of Add need not call Take.
const meterStep = 128 << 10

// EntryBytes is roughly the size of an entry of a map or a list, not counting its strings.
const EntryBytes = 128

// Add charges memory that is about to be kept.
func (m *Meter) Add(bytes int) error {
	if m == nil {
		return nil
	}
	m.used += int64(bytes)
	if m.used <= m.reserved {
		return nil
	}
	more := m.used - m.reserved + meterStep
	if err := m.Take(more); err != nil {
		return err
	}
	m.reserved += more
	return nil
}

// Remove gives back memory that is no longer kept.
func (m *Meter) Remove(bytes int) {
	if m == nil {
		return
	}
	m.used -= int64(bytes)
	if spare := m.reserved - m.used - meterStep; spare > meterStep {
		m.Give(spare)
		m.reserved -= spare
	}
}

// Used returns the bytes that are charged.
func (m *Meter) Used() int {
	if m == nil {
		return 0
	}
	return int(m.used)
}

// Size returns about how much memory the change takes.
func (c *Change) Size() int {
	names := len(c.From) + len(c.To) + len(c.Account) + len(c.Holder) +
		len(c.Currency) + len(c.Kind) + len(c.Slot) + len(c.Name) +
		len(c.Hold) + len(c.Table) + len(c.Key) + len(c.Owner)
	return int(unsafe.Sizeof(*c)) + names + len(c.Attrs) + len(c.Value) + c.Old.Size()
}
