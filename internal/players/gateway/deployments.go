package gateway

import (
	"encoding/binary"
	"fmt"
	"sync"
	"time"

	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/internal/players/interest"
	"github.com/worlddb/worldd/internal/players/news"
	"github.com/worlddb/worldd/internal/players/publish"
	"github.com/worlddb/worldd/internal/players/transport"
	"github.com/worlddb/worldd/internal/players/wire"
	"github.com/worlddb/worldd/world"
)

const (
	// A frame reads again what a deployment has outdated for rereadTime, and for at most maxRereadBatches.
	rereadTime       = 5 * time.Millisecond
	maxRereadBatches = 32
	// maxSchemaBacklog bounds what may wait in a stream when the schema changes again.
	maxSchemaBacklog = 1 << 20
)

// schema is the description of one set of rules. It never changes.
type schema struct {
	rules  *sim.Rules
	text   []byte
	sum    [8]byte
	framed []byte // its message, which all streams share
}

// schemaCache keeps the schema that was made last.
type schemaCache struct {
	mu   sync.Mutex
	last *schema
}

// of returns the schema of some rules.
func (c *schemaCache) of(rules *sim.Rules) *schema {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.last == nil || c.last.rules != rules {
		text := publish.Schema(rules)
		framed := transport.Frame(wire.KindSchema.AppendWithBytes(nil, text))
		c.last = &schema{rules: rules, text: text, sum: wire.Sum(text), framed: framed}
	}
	return c.last
}

// Schema returns the JSON that describes the committed catalog's game to clients.
func (g *Gateway) Schema() ([]byte, error) {
	rules, err := g.node.DeployedRules()
	if err != nil {
		return nil, err
	}
	return g.schemas.of(rules).text, nil
}

// deployment is how the world is served to players under one catalog.
type deployment struct {
	message   wire.Deployment
	schema    *schema
	publisher *publish.Publisher
	// isUnusable says that this node cannot run the catalog's rules, and so serves nobody.
	isUnusable bool
}

// prepare works out how to serve a catalog, which follows last unless that is nil. It can take milliseconds, so the
// caller does not hold the world.
func (f *frames) prepare(deployed *news.Deployment, last *deployment) *deployment {
	catalog := &deployed.Catalog
	rules, err := f.node.Game().For(*catalog)
	if err != nil {
		f.log.Error("this node cannot run the deployed rules, so it sends its players to other nodes", "error", err)
		rules = f.node.Game()
	}
	d := &deployment{schema: f.schemas.of(rules), isUnusable: err != nil}
	if last != nil && last.schema.rules == rules {
		d.publisher = last.publisher
	} else {
		d.publisher = publish.NewPublisher(rules, f.node.Game())
	}

	var maps []byte
	for _, m := range catalog.Maps {
		maps = fmt.Appendf(maps, "%q %d %q %q", m.Template, m.CellSize, m.Digest, m.Legend)
	}
	d.message = wire.Deployment{
		Rate:    interest.RateOf(catalog),
		Tick:    deployed.Tick,
		ID:      [8]byte(binary.LittleEndian.AppendUint64(nil, uint64(deployed.Number))),
		MapsSum: wire.Sum(maps),
	}
	return d
}

// lastDeployment returns the last of the frame's deployments, or the one that is being served if it has none.
func (f *frames) lastDeployment() *deployment {
	if n := len(f.coming); n > 0 {
		return f.coming[n-1]
	}
	return f.served
}

// reread gives the scene a little time for what a deployment has outdated.
func (f *frames) reread(w *world.World) {
	deadline := f.Gateway.now() + rereadTime
	for range maxRereadBatches {
		if hasMore := f.scene.Reread(w); !hasMore || f.Gateway.now() > deadline {
			return
		}
	}
}

// deliverInOrder writes the frame's notices and deployments in the order of their commits, so that a client decodes
// each notice by the schema under which it was sent.
func (f *frames) deliverInOrder() {
	delivered := 0
	for i, next := range f.coming {
		before := f.news.Deployments[i].NoticesBefore
		f.deliverNotices(f.notices[delivered:before])
		delivered = before
		f.announce(next)
	}
	f.deliverNotices(f.notices[delivered:])
	f.coming = nil
}

// announce tells every player of a deployment, which is served from then on.
func (f *frames) announce(next *deployment) {
	last := f.served
	f.served = next
	var edits []byte
	if next.schema.sum != last.schema.sum {
		edits = wire.SchemaEdits(last.schema.text, next.schema.text)
		edits = transport.Frame(wire.KindSchemaEdits.AppendWithBytes(nil, edits))
	}
	hasNewRate := next.message.Rate != last.message.Rate
	message := next.message.Append(nil)
	for _, c := range f.byAccount {
		c.announce(edits, message, hasNewRate)
	}
}

// announce writes a deployment's message to a playing connection, after any framed edits of the schema.
func (c *conn) announce(edits, message []byte, hasNewRate bool) {
	c.lockAndWake()
	defer c.mu.Unlock()
	hasNewSchema := edits != nil
	cannotFollow := !c.followsDeployments && (hasNewSchema || hasNewRate)
	if cannotFollow || hasNewSchema && c.link.Backlog() > maxSchemaBacklog {
		c.end(wire.Unavailable) // the client resumes its session on a new connection, which begins with the schema
	}
	if c.closeReason != nil {
		return
	}
	if hasNewSchema {
		c.link.WriteShared(edits)
	}
	c.link.Write(message, 0)
	if hasNewRate {
		c.rateEnd = c.link.End()
	}
}
