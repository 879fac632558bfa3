package replica

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/internal/game/contract"
	"github.com/worlddb/worldd/internal/players/wire"
	"github.com/worlddb/worldd/space"
)

// deploymentScript plays a node that is deployed to.
type deploymentScript struct {
	*script
	schema     []byte
	deployment wire.Deployment
}

func (s *deploymentScript) nodeSends(what string, messages ...[]byte) {
	s.write(messages...)
	s.deliver(what, s.seal(1100, nil))
}

// editSchema returns the message that takes the client to another schema.
func (s *deploymentScript) editSchema(schema contract.Schema) []byte {
	last := s.schema
	s.schema, _ = json.Marshal(schema)
	return wire.KindSchemaEdits.AppendWithBytes(nil, wire.SchemaEdits(last, s.schema))
}

// deploy returns the message for a catalog that differs from the last.
func (s *deploymentScript) deploy() []byte {
	s.deployment.ID[7]++
	return s.deployment.Append(nil)
}

// joinDeployments returns a script whose client walks beside a wolf, at tick 22.
func joinDeployments(t testing.TB, schema contract.Schema, components ...[]byte) *deploymentScript {
	s := &deploymentScript{script: &script{t: t}, deployment: wire.Deployment{Rate: 20, Tick: 22}}
	s.show = s.view
	s.shake()
	s.client.OnNotice = func(kind *contract.Declaration, data []byte) {
		s.events = append(s.events, object{"notice": kind.Name, "value": formatValue(kind, data)})
	}
	s.client.OnDeployment = func(schemaChanged, mapChanged bool) {
		s.events = append(s.events, object{"deployment": object{"schema": schemaChanged, "map": mapChanged}})
	}
	s.clientSends("the first sealed packet")

	s.schema, _ = json.Marshal(schema)
	wolf := wire.NewBitWriter(nil)
	sampled(wire.Fine, motions[1], nil, &wolf)
	s.write(
		wire.KindSchema.AppendWithBytes(nil, s.schema),
		(&wire.Welcome{Generation: 914, Entity: 7, Rate: 20, Account: "alice", Character: "main"}).Append(nil),
		s.deploy(),
		wire.KindHoldingsReset.Append(nil),
		(&wire.Holding{Amount: -1}).Append(nil),
		wire.KindHoldingsComplete.Append(nil),
		entity(wire.Entity{Flags: wire.Enters | wire.IsPlayer, ID: 7}, components...),
		entity(wire.Entity{Slot: 1, Flags: wire.Enters | wire.Tracked, ID: 8, Tick: 21, Sample: wolf.Bytes()}),
	)
	state := wire.BeginState(nil, 22, &wire.Body{Track: wire.Track{Motion: motions[1]}, Speed: 3000}, 1)
	state.BeginTracks(0, 0)
	s.deliver("the login, whose deployment makes no event", s.seal(1000, state.Bytes()))
	s.clientSends("an acknowledgement")
	return s
}

func playDeployments(t testing.TB) *deploymentScript {
	health := contract.Declaration{Name: "health", Version: 1, Audience: "nearby", Shape: shapeOf[int32](t)}
	mana := contract.Declaration{Name: "mana", Version: 1, Audience: "owner", Shape: shapeOf[int32](t)}
	title := contract.Declaration{Name: "title", Version: 1, Audience: "nearby", Shape: shapeOf[string](t)}
	say := contract.Declaration{Name: "say", Version: 1, Shape: shapeOf[string](t)}
	roll := contract.Declaration{Name: "roll", Version: 1, Shape: shapeOf[int32](t)}
	number := func(index int, n int32) []byte { return wire.AppendComponent(nil, index, encode(t, n), false) }
	text := func(index int, text string) []byte { return wire.AppendComponent(nil, index, encode(t, text), false) }

	s := joinDeployments(t,
		contract.Schema{Components: []contract.Declaration{health, mana}, Notices: []contract.Declaration{say}},
		number(0, 30), number(1, 5))
	s.nodeSends("a deployment of settings", s.deploy())
	s.nodeSends("the same deployment, which makes no event", s.deployment.Append(nil))

	s.nodeSends("a notice, a schema in which the indexes have moved, and another notice with the same index",
		wire.KindNotice.AppendWithBytes(nil, encode(t, "before"), 0),
		s.editSchema(contract.Schema{
			Components: []contract.Declaration{title, health, mana},
			Notices:    []contract.Declaration{roll, say},
		}),
		s.deploy(),
		wire.KindNotice.AppendWithBytes(nil, encode(t, int32(6)), 0))
	s.nodeSends("a component is replaced, and another is removed, by their new indexes",
		entity(wire.Entity{}, text(0, "the Bold"), number(1, 29), wire.AppendComponent(nil, 2, nil, true)))
	s.clientSends("an acknowledgement")

	health.Version = 2
	health.Shape = shapeOf[string](t)
	s.nodeSends("a schema in which one component is gone and one has another shape; their values stay for now",
		s.editSchema(contract.Schema{Components: []contract.Declaration{health}}), s.deploy())
	s.nodeSends("the entity enters again",
		entity(wire.Entity{Flags: wire.Enters | wire.IsPlayer, ID: 7}, text(0, "hale")))

	s.deployment.MapsSum[0]++
	s.nodeSends("a deployment of a map", s.deploy())
	s.clientSends("an acknowledgement")

	s.deployment.Rate = 10
	s.deployment.Tick = 25
	s.nodeSends("a new tick rate, which moves the times of all motions", s.deploy())
	s.clientSends("an acknowledgement")
	moved := motions[1]
	moved.StartMillis += 1250
	moved = moved.From(2600)
	state := wire.BeginState(nil, 26, &wire.Body{Track: wire.Track{Motion: moved}, Speed: 3000}, 0)
	state.BeginTracks(1, 0)
	state.BeginTrack(1, 0)
	sampled(wire.Fine, moved, nil, &state.BitWriter)
	s.deliver("the body and a track at the new rate", s.seal(1000, state.Bytes()))
	return s
}

func TestANewTickRateMovesNothingThatIsDrawn(t *testing.T) {
	for _, rate := range []wire.Rate{1, 30, 120} {
		s := joinDeployments(t, contract.Schema{})
		c := s.client
		now := s.now + 200*time.Millisecond
		poses := func() [2]Pose { return [2]Pose{c.Pose(c.Self, now), c.Pose(c.Entity(8), now)} }
		before := poses()
		s.deployment.Rate = rate
		s.nodeSends("", s.deploy())
		if after := poses(); after != before {
			t.Errorf("at %d ticks a second, %v has become %v", rate, before, after)
		}
	}
}

func TestAPendingInputIsMadeAgainForALowerTickRate(t *testing.T) {
	s := joinDeployments(t, contract.Schema{})
	s.now += 500 * time.Millisecond
	s.client.Steer(space.Vec{X: space.Metre}, space.Vec{}, s.now)
	s.deployment.Rate = 1
	s.nodeSends("", s.deploy())
	if inputs := s.client.inputs; len(inputs) != 1 || inputs[0].Tick != 24 || inputs[0].Steer.X != space.Metre {
		t.Errorf("the inputs are %+v", inputs)
	}
}

func TestSchemaEditsAreShortAndExact(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	declaration := func() string {
		return fmt.Sprintf(`{"name":"c%d","shape":{"fields":[{"name":"id","kind":"int"}]}}`, rng.Int())
	}
	var declarations []string
	for range 300 {
		declarations = append(declarations, declaration())
	}
	last := []byte(strings.Join(declarations, ","))
	for range 100 {
		gone := rng.IntN(len(declarations))
		declarations = slices.Delete(declarations, gone, gone+1)
		declarations = slices.Insert(declarations, rng.IntN(len(declarations)+1), declaration())
		next := []byte(strings.Join(declarations, ","))
		message := wire.KindSchemaEdits.AppendWithBytes(nil, wire.SchemaEdits(last, next))
		r := codec.NewReader(message[1:])
		if text := wire.ReadSchemaEdits(&r, last); r.Err() != nil || !slices.Equal(text, next) || len(message) > 150 {
			t.Fatalf("%d bytes of edits give %v and %s", len(message), r.Err(), text)
		}
		last = next
	}

	r := codec.NewReader(wire.KindSchemaEdits.AppendWithBytes(nil, wire.AppendCopy(nil, 1, len(last)))[1:])
	wire.ReadSchemaEdits(&r, last)
	if r.Err() == nil {
		t.Error("a copy from beyond the last schema is accepted")
	}
}
