package engine

// The bounds that the tests cross.
const (
	QuickWork   = quickWork
	BulkWork    = bulkWork
	MaxLaneWait = maxLaneWait
	SlowCommand = slowCommand
)

// HoldHeavyLane stands for a caller whose turn it is in the heavy lane.
func (e *Epoch) HoldHeavyLane() (leave func()) { return e.heavyLane.hold() }

// HoldBulkLane is the same for the bulk lane.
func (e *Epoch) HoldBulkLane() (leave func()) { return e.bulkLane.hold() }

func (l *lane) hold() (leave func()) {
	<-l.free
	return func() { l.free <- rest{} }
}
