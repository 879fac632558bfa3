package gateway

import (
	"time"

	"github.com/worlddb/worldd/internal/players/transport"
)

const (
	// Once entities have had no room for yieldAfter, the player's own holdings and components wait for them.
	yieldAfter = 250 * time.Millisecond
	// Once entities have had no room for dropNoticesAfter, notices are limited to a tenth of a second's budget.
	dropNoticesAfter = 500 * time.Millisecond
)

// starvation keeps the messages that go first in a connection's stream from shutting the other entities out for good.
type starvation struct {
	since           time.Duration // when entities began to find no room in the stream, or 0 if they have room
	entitiesWaiting bool
	noticeBytes     int    // written since entities last had room, or since all notices were last delivered
	lastNoticeEnd   uint32 // the stream's offset after the last notice
}

// observe records whether the stream has room for entities in this frame.
func (s *starvation) observe(link *transport.Link, hasRoom bool, now time.Duration) {
	if hasRoom {
		s.since = 0
	} else if s.since == 0 {
		s.since = now
	}
	if hasRoom || link.Delivered(s.lastNoticeEnd) {
		s.noticeBytes = 0
	}
}

// shouldYield reports whether the player's own holdings and components have to wait.
func (s *starvation) shouldYield(now time.Duration) bool {
	return s.entitiesWaiting && s.since != 0 && now-s.since > yieldAfter
}

// shouldDropNotices reports whether notices have to be dropped, since they cannot wait.
func (s *starvation) shouldDropNotices(now time.Duration, budget int) bool {
	return s.since != 0 && now-s.since > dropNoticesAfter && s.noticeBytes > budget/10
}
