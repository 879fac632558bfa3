package transport

import (
	"math"
	"time"
)

const (
	// keepAlive is the longest that an end sends nothing.
	keepAlive = 990 * time.Millisecond
	// After probeAfter of the peer's silence, an end asks for an acknowledgement once in each probeInterval.
	probeAfter    = 1250 * time.Millisecond
	probeInterval = 200 * time.Millisecond
	// StallTimeout ends a connection whose peer is silent, or reads nothing.
	StallTimeout = 10 * time.Second

	// firstAckDelay is how long an acknowledgement is expected to take, until one has been timed.
	firstAckDelay = 250 * time.Millisecond
	// minAckSlack is the least by which an acknowledgement may be later than usual before its packet counts as lost.
	minAckSlack = 15 * time.Millisecond
	// Packets that need acknowledgements, and are at most flowGap apart, are a steady flow. There the next packet shows
	// a loss, so only one in promptEvery asks to be acknowledged at once.
	flowGap     = 70 * time.Millisecond
	promptEvery = 4
	// After congestedAfter timeouts in a row the path is full or gone, and the lanes send only once in a probeInterval.
	congestedAfter = 6

	// historySize is how many sent packets are remembered.
	historySize = 32
	never       = time.Duration(math.MaxInt64)
)

// sentPacket is what an end remembers of a packet that it has sent.
type sentPacket struct {
	sentAt     time.Duration
	streamEnd  uint32 // the stream's offset after the packet's segment
	needsAck   bool   // the link's owner wants to know if it is lost
	hasSegment bool
	isPrompt   bool // it asked to be acknowledged at once
	arrived    bool
}

// estimate is a smoothed mean and deviation, as TCP keeps them.
type estimate struct{ mean, deviation time.Duration }

func (e *estimate) add(sample time.Duration, isFirst bool) {
	if isFirst {
		*e = estimate{mean: sample, deviation: sample / 4}
		return
	}
	e.deviation += ((sample - e.mean).Abs() - e.deviation) / 4
	e.mean += (sample - e.mean) / 8
}

// history works out which of the packets that one end has sent have arrived, and which are lost.
type history struct {
	packets [historySize]sentPacket // a ring, by counter

	// These are packet counters.
	lastSent    uint32
	lastAcked   uint32 // the newest packet that the peer is known to have
	lastSettled uint32 // up to here, the owner has been told of every loss
	rewoundAt   uint32 // the first packet since the stream last went back

	flowLength                uint8 // how many packets the current steady flow has had, up to promptEvery
	timeouts                  uint8 // in a row
	hasRoundTrip, hasAckDelay bool
	lastSentAt                time.Duration
	progressAt                time.Duration // when the peer was last seen to keep up
	// roundTrip leaves out the time for which the peer held an acknowledgement back. ackDelay includes it.
	roundTrip, ackDelay estimate
}

func (h *history) packet(counter uint32) *sentPacket { return &h.packets[counter%historySize] }

// RoundTrip returns the time to the peer and back, and how much it varies.
func (h *history) RoundTrip() (mean, deviation time.Duration) {
	return h.roundTrip.mean, h.roundTrip.deviation
}

// Settled returns the counter up to which every packet has arrived or been reported lost.
func (h *history) Settled() uint32 { return h.lastSettled }

// Acknowledged reports whether the peer is known to have a recent packet.
func (h *history) Acknowledged(counter uint32) bool {
	return h.lastSent-counter < historySize && h.packet(counter).arrived
}

// ClearAt returns when the lanes may send again. That is at once, unless the path is congested.
func (h *history) ClearAt() time.Duration {
	if h.timeouts >= congestedAfter {
		return h.lastSentAt + probeInterval
	}
	return 0
}

// recordSent gives a packet the next counter, and reports whether it has to ask to be acknowledged at once.
func (h *history) recordSent(now time.Duration, needsAck, hasSegment, isProbe bool, streamEnd uint32) (isPrompt bool) {
	h.flowLength = min(h.flowLength+1, promptEvery)
	if !needsAck || now-h.lastSentAt > flowGap {
		h.flowLength = 0
	}
	h.lastSent++
	h.lastSentAt = now

	switch {
	case hasSegment || isProbe:
		isPrompt = true
	case needsAck:
		isPrompt = h.flowLength < promptEvery || h.lastSent%promptEvery == 0
	default:
		isPrompt = h.couldBeLostUnnoticed(h.lastSent - 1)
	}
	*h.packet(h.lastSent) = sentPacket{
		sentAt:     now,
		streamEnd:  streamEnd,
		needsAck:   needsAck,
		hasSegment: hasSegment,
		isPrompt:   isPrompt,
	}
	return isPrompt
}

// couldBeLostUnnoticed reports whether a packet needs an acknowledgement, and nothing would reveal its loss if the flow
// ended with it.
func (h *history) couldBeLostUnnoticed(counter uint32) bool {
	p := h.packet(counter)
	return counter > h.lastSettled && p.needsAck && !p.isPrompt && !p.arrived
}

// tailProbeAt returns when another packet has to follow the last one of a flow, to find out whether that arrived.
func (h *history) tailProbeAt() time.Duration {
	if h.couldBeLostUnnoticed(h.lastSent) {
		return h.lastSentAt + flowGap/2
	}
	return never
}

// receiveAck takes the ack, missed and hold fields of the peer's packet.
// It reports whether the peer has a newer packet than was known.
func (h *history) receiveAck(ack uint16, missed uint32, hold byte, now time.Duration) bool {
	behind := uint32(uint16(h.lastSent) - ack)
	if behind >= h.lastSent-h.lastAcked {
		return false
	}
	h.lastAcked = h.lastSent - behind
	h.timeouts = 0
	for back := uint32(0); behind+back < historySize && back < h.lastAcked; back++ {
		if back == 0 || missed>>(back-1)&1 == 0 {
			h.packet(h.lastAcked - back).arrived = true
		}
	}

	// A packet can be timed only if it is still remembered, and the hold is not at its limit.
	if behind < historySize && hold < math.MaxUint8 {
		p := h.packet(h.lastAcked)
		h.roundTrip.add(max(now-p.sentAt-time.Duration(hold)*holdUnit, 0), !h.hasRoundTrip)
		h.hasRoundTrip = true
		if p.isPrompt {
			h.ackDelay.add(now-p.sentAt, !h.hasAckDelay)
			h.hasAckDelay = true
		}
	}
	return true
}

// oldestPrompt returns the counter of the first prompt packet that has yet to be acknowledged or settled, or 0.
func (h *history) oldestPrompt() uint32 {
	for counter := max(h.lastSettled, h.lastAcked); counter < h.lastSent; {
		counter++
		if h.packet(counter).isPrompt {
			return counter
		}
	}
	return 0
}

// timeoutAt returns when the oldest prompt packet counts as lost.
func (h *history) timeoutAt() time.Duration {
	if counter := h.oldestPrompt(); counter != 0 {
		return h.packet(counter).sentAt + h.ackDelay.mean + max(4*h.ackDelay.deviation, minAckSlack)
	}
	return never
}

// settle calls fn once for each packet whose fate is decided, by an acknowledgement or by a timeout.
// If the ring is full it also settles the oldest packet, to leave room for the next.
func (h *history) settle(now time.Duration, fn func(counter uint32, p *sentPacket)) {
	upTo := max(h.lastAcked, h.lastSent-min(h.lastSent, historySize-1))
	for {
		for h.lastSettled < upTo {
			h.lastSettled++
			fn(h.lastSettled, h.packet(h.lastSettled))
		}
		if now < h.timeoutAt() {
			return
		}
		h.timeouts = min(h.timeouts+1, congestedAfter)
		upTo = h.oldestPrompt()
	}
}
