package gateway

import (
	"sync"
	"time"

	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/internal/players/relay"
)

const (
	// Once in each presenceInterval, the leader is told which clients have sent a packet within maxPresentSilence.
	presenceInterval  = 500 * time.Millisecond
	maxPresentSilence = 1500 * time.Millisecond

	// minReportGap lets inputs gather between two reports.
	minReportGap    = 4 * time.Millisecond
	maxReportInputs = 1 << 16
)

// presenceBuffer gathers the next presence report: the players' inputs, and which players are still there.
type presenceBuffer struct {
	mu    sync.Mutex
	next  sim.PresenceReport
	ready chan struct{}
}

func (p *presenceBuffer) addInput(input sim.SessionInput) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.next.Inputs) < maxReportInputs {
		p.next.Inputs = append(p.next.Inputs, input)
	}
	signal(p.ready)
}

// setPresent replaces the list of sessions whose clients are still there.
func (p *presenceBuffer) setPresent(generations []uint64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.next.Present = append(p.next.Present[:0], generations...)
	signal(p.ready)
}

// take returns what has gathered, and begins the next report in the memory of one that has been sent.
func (p *presenceBuffer) take(sent sim.PresenceReport) sim.PresenceReport {
	p.mu.Lock()
	defer p.mu.Unlock()
	report := p.next
	p.next = sim.PresenceReport{Present: sent.Present[:0], Inputs: sent.Inputs[:0]}
	return report
}

// reportPresence sends presence reports to the leader until the gateway is closed. It never sends one again: clients
// repeat their inputs, and frames repeat which players are there.
func (g *Gateway) reportPresence() {
	var report sim.PresenceReport
	for g.sleep(minReportGap) {
		select {
		case <-g.presence.ready:
		case <-g.ctx.Done():
			return
		}
		report = g.presence.take(report)
		_ = relay.ReportPresence(g.ctx, g.node, &report)
	}
}
