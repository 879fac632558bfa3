package views

import "time"

const (
	// A viewer's views can use one part in coreShare of a core, after a burst.
	coreShare = 50
	burst     = 30 * time.Millisecond
	// maxCharge bounds what one evaluation costs, since a long one may only have waited for a busy machine.
	maxCharge = 5 * time.Millisecond
)

func (v *Viewer) hasCredit(now time.Duration) bool { return v.paidAt <= now+coreShare*burst }

func (v *Viewer) charge(now, took time.Duration) { v.paidAt = max(v.paidAt, now) + coreShare*took }

// hasCredit reports whether any of the source's subscribers can pay for it.
func (s *source) hasCredit(now time.Duration) bool {
	for subscriber := range s.subscribers {
		if subscriber.viewer.hasCredit(now) {
			return true
		}
	}
	return false
}

// charge splits a cost among the source's subscribers. A source with many of them costs each too little to count.
func (s *source) charge(now, took time.Duration) {
	const manySubscribers = 100
	if len(s.subscribers) >= manySubscribers {
		return
	}
	for subscriber := range s.subscribers {
		subscriber.viewer.charge(now, took/time.Duration(len(s.subscribers)))
	}
}
