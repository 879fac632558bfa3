package recovery

import (
	"fmt"
)

// Unrecoverable reports damage that no checkpoint lets a load get past.
type Unrecoverable struct {
	Cause error
	Dir   string
	// IntactSeq is the seq of the last transaction before the damage.
	IntactSeq uint64
	// Clustered is set for a node of a cluster, which can be rebuilt from its peers.
	Clustered bool
}

// Unwrap returns the cause.
func (e *Unrecoverable) Unwrap() error { return e.Cause }

// RebuildAdvice tells the operator the next step for a damaged node of a cluster.
const RebuildAdvice = "To rebuild this node from its peers, start it once with --rebuild."

// Error implements error. The message ends with the operator's next step.
func (e *Unrecoverable) Error() string {
	if e.Clustered {
		return fmt.Sprintf("%v\nThis node is intact up to seq %d, and nothing has been changed. %s",
			e.Cause, e.IntactSeq, RebuildAdvice)
	}
	return fmt.Sprintf("%v\nThe world is intact up to seq %d, and nothing has been changed. "+
		"Put the file back from a copy, or save what is intact with:\n"+
		"  worldctl recover --from checkpoint --data %s --until-seq %d --into NEW", e.Cause, e.IntactSeq, e.Dir, e.IntactSeq)
}
