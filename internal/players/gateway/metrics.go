package gateway

import (
	"errors"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/worlddb/worldd/internal/players/transport"
	"github.com/worlddb/worldd/internal/players/wire"
)

// The gateway's own causes for dropping a packet.
const (
	errVersion   transport.Drop = "version"
	errBadTicket transport.Drop = "bad_ticket"
	errMalformed transport.Drop = "malformed"
	errBusy      transport.Drop = "busy"
)

type metrics struct {
	dropped                          map[transport.Drop]prometheus.Counter
	disconnects                      *prometheus.CounterVec
	overUDP, overWebSocket, load     prometheus.Gauge
	bytesIn, bytesOut, packetsOut    prometheus.Counter
	noticesDropped, cosmeticsDropped prometheus.Counter
	frame, tickToSent, delay         prometheus.Observer
}

func newMetrics(registry *prometheus.Registry) *metrics {
	with := promauto.With(registry)
	counters := func(name, help, label string) *prometheus.CounterVec {
		return with.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{label})
	}
	// The buckets are a fifth apart, since these are held to a tick's length.
	seconds := func(name, help string) prometheus.Observer {
		return with.NewHistogram(prometheus.HistogramOpts{Name: name, Help: help, Buckets: prometheus.ExponentialBucketsRange(0.001, 1, 40)})
	}
	connections := with.NewGaugeVec(prometheus.GaugeOpts{Name: "worldd_connections", Help: "Players connected to this node."}, []string{"transport"})
	bytes := counters("worldd_player_bytes_total", "Bytes from and to players, with IP and UDP headers.", "direction")
	notices := counters("worldd_notices_dropped_total", "Notices for which a player's connection had no room.", "kind")
	dropped := counters("worldd_packets_dropped_total", "Packets that were ignored.", "cause")
	m := &metrics{
		dropped: map[transport.Drop]prometheus.Counter{}, overUDP: connections.WithLabelValues("udp"), overWebSocket: connections.WithLabelValues("websocket"),
		bytesIn: bytes.WithLabelValues("in"), bytesOut: bytes.WithLabelValues("out"),
		noticesDropped: notices.WithLabelValues("notice"), cosmeticsDropped: notices.WithLabelValues("cosmetic"),
		disconnects: counters("worldd_disconnects_total", "Connections that this node has ended.", "reason"),
		packetsOut:  with.NewCounter(prometheus.CounterOpts{Name: "worldd_player_packets_sent_total", Help: "Sealed packets to players."}),
		load:        with.NewGauge(prometheus.GaugeOpts{Name: "worldd_updates_slowed", Help: "0 while this node keeps up with its players; 1 to 3 as it slows far, mid and near updates."}),
		frame:       seconds("worldd_frame_seconds", "Time to tell all of this node's players of a tick."),
		tickToSent:  seconds("worldd_tick_to_sent_seconds", "On the leader, time from a tick's start to its last packet, with the wait for the disk."),
		delay:       seconds("worldd_update_delay_seconds", "For each packet, how long its oldest change of motion had waited since its frame began."),
	}
	for _, cause := range [...]transport.Drop{
		transport.Truncated, transport.Oversized, transport.Forged, transport.Replayed, transport.Unknown, transport.Limited, errVersion, errBadTicket, errMalformed, errBusy,
	} {
		m.dropped[cause] = dropped.WithLabelValues(string(cause))
	}
	return m
}

func (m *metrics) drop(err error) {
	if cause, is := errors.AsType[transport.Drop](err); is {
		m.dropped[cause].Inc()
	}
}

func (m *metrics) connections(r route) prometheus.Gauge {
	if r.socket != nil {
		return m.overWebSocket
	}
	return m.overUDP
}

func (m *metrics) closed(reason *wire.Reason) { m.disconnects.WithLabelValues(reason.Code).Inc() }
