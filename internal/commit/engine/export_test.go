package engine

// The bounds that the tests cross.
const (
	QuickWork   = quickWork
	BulkWork    = bulkWork
	MaxLaneWait = maxLaneWait
	SlowCommand = slowCommand
)

// HoldHeavyLane occupies the heavy lane, as another caller would, until leave is called.
func (e *Epoch) HoldHeavyLane() (leave func()) { return e.heavyLane.hold() }

// HoldBulkLane does the same for the bulk lane.
func (e *Epoch) HoldBulkLane() (leave func()) { return e.bulkLane.hold() }

func (l *lane) hold() (leave func()) {
	<-l.free
	return func() { l.free <- cooldown{} }
}
