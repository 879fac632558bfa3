package world

// Observer hears of what is applied to a committed world, while that is locked for writing.
// What it is given is valid only during the call.
type Observer interface {
	EventApplied(*World, *Event)
	NoticeSent(*World, Notice)
}

// SetObserver gives the world its one observer. Only the observer's owner may call this and [World.Observer].
// For everybody else the call counts as a read.
func (w *World) SetObserver(o Observer) { w.observer = o }

// Observer returns the world's observer, or nil.
func (w *World) Observer() Observer { return w.observer }
