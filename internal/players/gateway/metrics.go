package gateway

import (
	"errors"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/worlddb/worldd/internal/players/transport"
	"github.com/worlddb/worldd/internal/players/wire"
)

// The gateway's own causes for dropping a packet, beside those of package transport.
const (
	errVersion   transport.Drop = "version"
	errBadTicket transport.Drop = "bad_ticket"
	errMalformed transport.Drop = "malformed"
	errBusy      transport.Drop = "busy"
)

var dropCauses = [...]transport.Drop{
	transport.Truncated, transport.Oversized, transport.Forged, transport.Replayed, transport.Unknown, transport.Limited,
	errVersion, errBadTicket, errMalformed, errBusy,
}

type metrics struct {
	dropped                            map[transport.Drop]prometheus.Counter
	disconnects                        *prometheus.CounterVec
	overUDP, overWebSocket, load       prometheus.Gauge
	bytesIn, bytesOut, packetsOut      prometheus.Counter
	noticesDropped, cosmeticsDropped   prometheus.Counter
	frameTime, tickToSent, updateDelay prometheus.Observer
	subscriptions                      prometheus.Gauge
	viewTime                           prometheus.Observer
}

func newMetrics(registry *prometheus.Registry) *metrics {
	factory := promauto.With(registry)
	counters := func(name, help, label string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{label})
	}
	// Each bucket is a fifth wider than the last, because these times are compared with a tick's length.
	seconds := func(name, help string) prometheus.Observer {
		buckets := prometheus.ExponentialBucketsRange(0.001, 1, 40)
		return factory.NewHistogram(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets})
	}

	connections := factory.NewGaugeVec(
		prometheus.GaugeOpts{Name: "worldd_connections", Help: "Players connected to this node."},
		[]string{"transport"})
	bytes := counters("worldd_player_bytes_total", "Bytes from and to players, with IP and UDP headers.", "direction")
	notices := counters("worldd_notices_dropped_total", "Notices for which a player's connection had no room.", "kind")
	dropped := counters("worldd_packets_dropped_total", "Packets that were ignored.", "cause")

	m := &metrics{
		dropped:          map[transport.Drop]prometheus.Counter{},
		overUDP:          connections.WithLabelValues("udp"),
		overWebSocket:    connections.WithLabelValues("websocket"),
		bytesIn:          bytes.WithLabelValues("in"),
		bytesOut:         bytes.WithLabelValues("out"),
		noticesDropped:   notices.WithLabelValues("notice"),
		cosmeticsDropped: notices.WithLabelValues("cosmetic"),
		disconnects:      counters("worldd_disconnects_total", "Connections that this node has ended.", "reason"),
		packetsOut: factory.NewCounter(prometheus.CounterOpts{
			Name: "worldd_player_packets_sent_total",
			Help: "Sealed packets to players.",
		}),
		load: factory.NewGauge(prometheus.GaugeOpts{
			Name: "worldd_updates_slowed",
			Help: "0 while this node keeps up with its players; 1 to 3 as it slows far, mid and near updates.",
		}),
		subscriptions: factory.NewGauge(prometheus.GaugeOpts{
			Name: "worldd_subscriptions",
			Help: "Subscriptions to views that this node's players have.",
		}),
		viewTime: factory.NewHistogram(prometheus.HistogramOpts{
			Name:    "worldd_view_seconds",
			Help:    "Time in each frame to evaluate the views that have changed, and to write their messages.",
			Buckets: prometheus.ExponentialBucketsRange(0.0001, 0.1, 40),
		}),
		frameTime: seconds("worldd_frame_seconds", "Time to tell all of this node's players of a tick."),
		tickToSent: seconds("worldd_tick_to_sent_seconds",
			"On the leader, time from a tick's start to its last packet, with the wait for the disk."),
		updateDelay: seconds("worldd_update_delay_seconds",
			"For each packet, how long its oldest change of motion had waited since its frame began."),
	}
	for _, cause := range dropCauses {
		m.dropped[cause] = dropped.WithLabelValues(string(cause))
	}
	return m
}

// countDrop counts a dropped packet if err is a transport.Drop, and otherwise does nothing.
func (m *metrics) countDrop(err error) {
	if cause, isDrop := errors.AsType[transport.Drop](err); isDrop {
		m.dropped[cause].Inc()
	}
}

func (m *metrics) countDisconnect(reason *wire.Reason) {
	m.disconnects.WithLabelValues(reason.Code).Inc()
}

// connections returns the gauge of the connections that use a route's transport.
func (m *metrics) connections(r route) prometheus.Gauge {
	if r.webSocket != nil {
		return m.overWebSocket
	}
	return m.overUDP
}
