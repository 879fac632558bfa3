package quests

import "time"

const (
	day = 24 * time.Hour
	// A turn that is due further ahead than maxWait was used while the clock was wrong.
	maxWait = 4 * day
	// A clock that is wrong by so much has left a gap of at least minGap between two turns.
	minGap = 2 * day
)

// turn limits something to once a day. The zero turn is due.
type turn struct {
	// Next is the end of the day whose turn was used last. It is a time, and not the number of a day, so it keeps its
	// meaning when the days get another anchor.
	Next time.Time `json:"next"`
	// BeforeGap is what Next was before the last gap between two turns. If that gap turns out to have been a leap of the
	// clock, this is what counts. So the player neither waits for the wrong date, nor is paid twice for the right one.
	BeforeGap time.Time `json:"before_gap,omitzero"`
}

// dueAt returns when the next turn is due.
func (t turn) dueAt(now time.Time) time.Time {
	for _, due := range []time.Time{t.Next, t.BeforeGap} {
		if due.Sub(now) <= maxWait {
			return due
		}
	}
	return time.Time{}
}

func (t turn) isDue(now time.Time) bool { return !now.Before(t.dueAt(now)) }

// use returns the turn as it is once it has been used for the day with the given end.
func (t turn) use(dayEnds time.Time) turn {
	// Once the anchor has moved, a day can overlap the one that was used last. What is left of it then counts with the
	// next day, so that no turn lasts less than a day.
	if rest := dayEnds.Sub(t.dueAt(dayEnds)); rest > 0 && rest < day {
		dayEnds = dayEnds.Add(day)
	}
	if dayEnds.Sub(t.Next) >= minGap {
		t.BeforeGap = t.Next
	}
	t.Next = dayEnds
	return t
}
