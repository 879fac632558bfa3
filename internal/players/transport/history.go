package transport

import (
	"math"
	"time"
)

const (
	// KeepAlive is the longest that an end sends nothing. After probeAfter of silence it asks for an answer, each probeInterval.
	KeepAlive     = 990 * time.Millisecond
	probeAfter    = 1250 * time.Millisecond
	probeInterval = 200 * time.Millisecond
	// StallTimeout ends a connection whose peer is silent, or reads nothing.
	StallTimeout = 10 * time.Second

	firstWait = 250 * time.Millisecond
	waitSlack = 15 * time.Millisecond
	// In a steady flow the next packet shows a loss, so only one in promptEvery asks to be acknowledged at once.
	flowGap     = 70 * time.Millisecond
	promptEvery = 4
	// After so many timeouts in a row the path is full or gone, and the lanes send only once in a probeInterval.
	congestedAfter = 6

	flights = 32
	never   = time.Duration(math.MaxInt64)
)

// flight is a packet that has been sent.
type flight struct {
	at                                time.Duration
	streamEnd                         uint32
	matters, carries, prompt, arrived bool
}

// estimate is a smoothed mean and deviation, as TCP keeps them.
type estimate struct{ mean, deviation time.Duration }

func (e *estimate) add(sample time.Duration, first bool) {
	if first {
		*e = estimate{sample, sample / 4}
		return
	}
	e.deviation += ((sample - e.mean).Abs() - e.deviation) / 4
	e.mean += (sample - e.mean) / 8
}

// history follows the fate of the packets that one end has sent.
type history struct {
	flights [flights]flight
	// The last counter that was used; that the peer has; and up to which the owner has been told.
	sent, peerHas, settled uint32
	rewoundAt              uint32
	flow, timeouts         uint8
	hasTrip, hasWait       bool
	sentAt, progressAt     time.Duration
	// trip leaves out the time for which the peer held an acknowledgement, and wait does not.
	trip, wait estimate
}

func (h *history) flight(counter uint32) *flight { return &h.flights[counter%flights] }

// RoundTrip returns the time to the peer and back, and how much it varies.
func (h *history) RoundTrip() (mean, deviation time.Duration) { return h.trip.mean, h.trip.deviation }

// Settled returns the counter up to which every packet has arrived or been reported lost.
func (h *history) Settled() uint32 { return h.settled }

// Acknowledged reports whether the peer is known to have a recent packet.
func (h *history) Acknowledged(counter uint32) bool {
	return h.sent-counter < flights && h.flight(counter).arrived
}

// ClearAt returns when the lanes may send again.
func (h *history) ClearAt() time.Duration {
	if h.timeouts >= congestedAfter {
		return h.sentAt + probeInterval
	}
	return 0
}

// record takes the next counter, and reports whether its packet asks to be acknowledged at once.
func (h *history) record(now time.Duration, matters, carries, probing bool, streamEnd uint32) (prompt bool) {
	h.flow = min(h.flow+1, promptEvery)
	if !matters || now-h.sentAt > flowGap {
		h.flow = 0
	}
	h.sent = h.sent + 1
	h.sentAt = now
	prompt = carries || probing || matters && (h.flow < promptEvery || h.sent%promptEvery == 0) || !matters && h.unwatched(h.sent-1)
	*h.flight(h.sent) = flight{at: now, streamEnd: streamEnd, matters: matters, carries: carries, prompt: prompt}
	return prompt
}

// unwatched reports whether a packet matters, and nothing would tell of its loss if the flow ended with it.
func (h *history) unwatched(counter uint32) bool {
	f := h.flight(counter)
	return counter > h.settled && f.matters && !f.prompt && !f.arrived
}

func (h *history) tailAt() time.Duration {
	if h.unwatched(h.sent) {
		return h.sentAt + flowGap/2
	}
	return never
}

// takeAck reports whether the peer has a newer packet than was known.
func (h *history) takeAck(low uint16, missed uint32, hold byte, now time.Duration) bool {
	behind := uint32(uint16(h.sent) - low)
	if behind >= h.sent-h.peerHas {
		return false
	}
	h.peerHas = h.sent - behind
	h.timeouts = 0
	for back := uint32(0); behind+back < flights && back < h.peerHas; back++ {
		if back == 0 || missed>>(back-1)&1 == 0 {
			h.flight(h.peerHas - back).arrived = true
		}
	}
	if f := h.flight(h.peerHas); behind < flights && hold < math.MaxUint8 {
		h.trip.add(max(now-f.at-time.Duration(hold)*holdUnit, 0), !h.hasTrip)
		h.hasTrip = true
		if f.prompt {
			h.wait.add(now-f.at, !h.hasWait)
			h.hasWait = true
		}
	}
	return true
}

// oldestPrompt returns the first packet whose acknowledgement is awaited, or 0.
func (h *history) oldestPrompt() uint32 {
	for counter := max(h.settled, h.peerHas); counter < h.sent; {
		counter++
		if h.flight(counter).prompt {
			return counter
		}
	}
	return 0
}

func (h *history) timeoutAt() time.Duration {
	if counter := h.oldestPrompt(); counter != 0 {
		return h.flight(counter).at + h.wait.mean + max(4*h.wait.deviation, waitSlack)
	}
	return never
}

// settle gives each packet whose fate is decided, once. It leaves room for the next.
func (h *history) settle(now time.Duration, each func(counter uint32, f *flight)) {
	for upTo := max(h.peerHas, h.sent-min(h.sent, flights-1)); ; upTo = h.oldestPrompt() {
		for h.settled < upTo {
			h.settled++
			each(h.settled, h.flight(h.settled))
		}
		if now < h.timeoutAt() {
			return
		}
		h.timeouts = min(h.timeouts+1, congestedAfter)
	}
}
