package social

import "github.com/worlddb/worldd"

// NoResult makes a command's handler of a function that has no result.
func NoResult[A any](run func(*worldd.Tx, A) error) func(*worldd.Tx, A) (struct{}, error) {
	return func(tx *worldd.Tx, args A) (struct{}, error) { return struct{}{}, run(tx, args) }
}
