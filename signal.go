package worldd

// Signal lets a game's Go code tell its scripts that something has happened. A script listens with on(name, handler).
type Signal[T any] struct{ name string }

// NewSignal declares a signal. A script sees a T as it sees a command's result: see docs/rules.md.
func NewSignal[T any](g *Game, name string) Signal[T] {
	g.rules().AddSignal(name)
	return Signal[T]{name}
}

// Raise runs the scripts' listeners in order, as a part of the calling handler and with its rights. If one is refused
// or fails, so does the calling handler. To carry on after a refusal, use [Tx.Try].
func (s Signal[T]) Raise(tx *Tx, value T) {
	for _, listen := range tx.core().Listeners(s.name) {
		if err := listen(tx.core(), value); err != nil {
			tx.core().Fail(err)
		}
	}
}
