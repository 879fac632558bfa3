package world

// Observer is notified of each event and notice that is applied to a committed world, while that world is locked for
// writing. The arguments are valid only during the call.
type Observer interface {
	EventApplied(*World, *Event)
	NoticeSent(*World, Notice)
}

// SetObserver gives the world its one observer. Only the observer's owner may call this and [World.Observer].
// For everybody else the call counts as a read.
func (w *World) SetObserver(o Observer) { w.observer = o }

// Observer returns the world's observer, or nil.
func (w *World) Observer() Observer { return w.observer }
