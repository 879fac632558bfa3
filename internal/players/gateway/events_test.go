package gateway_test

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/client/player"
	"github.com/worlddb/worldd/space"
)

// picture is what a game that reads only events knows: the JSON of each component, by entity and name.
type picture map[int64]map[string]string

func componentsOf(e player.Entity) map[string]string {
	all := map[string]string{}
	for v := range e.Components() {
		all[v.Name()] = string(v.JSON())
	}
	return all
}

// apply takes an event, and describes it. It reports false if the event cannot follow the earlier ones, or is no news.
func (p picture) apply(event player.EntityEvent) (text string, isSound bool) {
	id := event.Entity.ID
	known, isKnown := p[id]
	switch event.Kind {
	case player.EntityEntered:
		p[id] = componentsOf(event.Entity)
		return fmt.Sprint("entered ", id, " ", slices.Sorted(maps.Keys(p[id]))), !isKnown
	case player.EntityLeft:
		delete(p, id)
		return fmt.Sprint("left ", id), isKnown && maps.Equal(known, componentsOf(event.Entity))
	case player.ComponentSet:
		name, value := event.Component.Name(), string(event.Component.JSON())
		isSound = isKnown && known[name] != value
		if isSound {
			known[name] = value
		}
		return fmt.Sprintf("set %d %s=%s", id, name, value), isSound
	case player.ComponentRemoved:
		name := event.Component.Name()
		isSound = known[name] == string(event.Component.JSON())
		delete(known, name)
		return fmt.Sprintf("removed %d %s", id, name), isSound
	}
	return fmt.Sprint("kind ", event.Kind), false
}

// follow applies a guest's events, checks that they lead to what the guest sees, and describes them.
func (p picture) follow(t testing.TB, g *guest) (texts []string) {
	t.Helper()
	synctest.Wait() // no packet arrives between the two reads
	for _, event := range g.AppendEntityEvents(nil) {
		text, isSound := p.apply(event)
		if !isSound {
			t.Fatalf("this event is wrong: %.100s", text)
		}
		texts = append(texts, text)
	}
	seen := picture{}
	if g.Err() == nil {
		for _, e := range g.AppendEntities(nil) {
			seen[e.ID] = componentsOf(e)
		}
	}
	if !reflect.DeepEqual(p, seen) {
		t.Fatalf("the events have led to %.50v, but the guest sees %.50v", p, seen)
	}
	return texts
}

// watch reads a guest's events for some time, as often as they can differ, and describes them.
func (p picture) watch(t testing.TB, g *guest, duration time.Duration) (texts []string) {
	t.Helper()
	for deadline := time.Now().Add(duration); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		texts = append(texts, p.follow(t, g)...)
	}
	return texts
}

// expect watches for ten seconds, in which a guest can reconnect. It wants just the given events, in any order.
func (p picture) expect(t testing.TB, g *guest, format string, args ...any) {
	t.Helper()
	got := p.watch(t, g, 10*time.Second)
	want := slices.DeleteFunc(strings.Split(fmt.Sprintf(format, args...), "; "), func(s string) bool { return s == "" })
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		t.Fatalf("got the events %.100q, want %q", got, want)
	}
}

func TestEntityEventsReportJustWhatDiffers(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		a := r.join("alice", 100, 100)
		wolf, bear := r.spawn(110, 100, "wolf"), r.spawn(120, 100, "bear")
		p := picture{}
		p.expect(t, a, "entered %d [look secret vitals]; entered %d [look]; entered %d [look]", a.entity, wolf, bear)

		// The fox takes the bear's slot.
		r.do(func(tx *worldd.Tx) { tx.Despawn(bear) })
		fox := r.spawn(120, 100, "fox")
		p.expect(t, a, "left %d; entered %d [look]", bear, fox)

		// A group mate is sent afresh as it joins the group, and again as it goes out of sight.
		r.do(func(tx *worldd.Tx) {
			tx.JoinGroup(a.entity, "party")
			tx.JoinGroup(wolf, "party")
			r.look.Remove(tx, fox)
		})
		p.expect(t, a, `set %d vitals="wolf"; removed %d look`, wolf, fox)
		r.do(func(tx *worldd.Tx) { tx.Teleport(wolf, space.Metres(400, 0, 400)) })
		p.expect(t, a, "")

		r.crash(0)
		p.expect(t, a, "")

		a.set(cutOff)
		p.expect(t, a, "")
		r.do(func(tx *worldd.Tx) {
			tx.Despawn(fox)
			r.look.Set(tx, wolf, "old")
			r.secret.Remove(tx, a.entity)
		})
		owl := r.spawn(120, 100, "owl")
		a.set(conditions{})
		p.expect(t, a, `left %d; set %d look="old"; removed %d secret; entered %d [look]`, fox, wolf, a.entity, owl)
		if a.Status().Reconnects != 2 {
			t.Errorf("its status is %+v", a.Status())
		}

		r.do(func(tx *worldd.Tx) { tx.Enter(a.entity, tx.OpenInstance("crypt")) })
		p.expect(t, a, "left %d", owl)
		must(t, a.Close())
		p.expect(t, a, "left %d; left %d", a.entity, wolf)
	})
}

func TestEntityEventsCoalesceForASlowReader(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		a := r.join("alice", 100, 100)
		wolf := r.spawn(110, 100, "wolf")
		p := picture{}
		p.watch(t, a, time.Second)
		<-a.EntityEventsReady()
		if len(a.EntityEventsReady()) > 0 {
			t.Error("a second signal is waiting")
		}
		for i := range 50 {
			moth := r.spawn(105, 100, "moth")
			r.expectKnown(a, moth, "look=moth")
			r.do(func(tx *worldd.Tx) {
				tx.Despawn(moth)
				r.look.Set(tx, wolf, fmt.Sprint(i))
				r.look.Set(tx, a.entity, []string{"away", "alice"}[i%2])
			})
		}
		time.Sleep(time.Second)
		<-a.EntityEventsReady()
		p.expect(t, a, `set %d look="49"`, wolf)

		a.Abandon()
		if _, open := <-a.EntityEventsReady(); open {
			t.Error("the channel is open after the session's end")
		}
		p.expect(t, a, "left %d; left %d", a.entity, wolf)
	})
}

func TestEntityEventsCompareValuesAcrossReleases(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		a := r.join("alice", 100, 100)
		p := picture{}
		p.watch(t, a, time.Second)

		// In the new schema, look has another index, and secret has the same bytes in another shape.
		type wrapped struct {
			Text string `json:"text"`
		}
		r.rules = worldd.NewGame(testManifest)
		worldd.NewComponent[string](r.rules, "look", worldd.Nearby)
		secret := worldd.NewComponent[wrapped](r.rules, "secret", worldd.OwnerOnly)
		worldd.Upgrade(secret, 1, func(old string) wrapped { return wrapped{old} })
		worldd.NewComponent[string](r.rules, "vitals", worldd.ServerOnly)
		worldd.NewComponent[string](r.rules, "brain", worldd.ServerOnly)
		r.crash(0)
		p.expect(t, a, `removed %d vitals; set %[1]d secret={"text":"alice"}`, a.entity)
	})
}

func TestAnEntityThatKeepsChangingEntersWhole(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.rules = worldd.NewGame(testManifest)
		var parts []worldd.Component[string]
		for _, name := range []string{"a", "b", "c", "d"} {
			parts = append(parts, worldd.NewComponent[string](r.rules, name, worldd.Nearby))
		}
		r.crash(0)
		a := r.join("alice", 100, 100)
		p := picture{}
		p.watch(t, a, time.Second)

		// Each component needs a message of its own, and all of them change before the last can be sent.
		var giant worldd.Entity
		var events []string
		for round := range 200 {
			r.do(func(tx *worldd.Tx) {
				if round == 0 {
					giant = tx.Spawn(space.Metres(105, 0, 100))
				}
				for _, part := range parts {
					part.Set(tx, giant, fmt.Sprint(round, strings.Repeat("x", 1500)))
				}
			})
			if round == 60 {
				r.crash(0)
			}
			events = append(events, p.watch(t, a, 50*time.Millisecond)...)
		}
		events = slices.DeleteFunc(events, func(text string) bool { return strings.HasPrefix(text, "set ") })
		if want := fmt.Sprint("entered ", giant, " [a b c d]"); !slices.Equal(events, []string{want}) {
			t.Errorf("got the events %q, want %q", events, want)
		}
		if a.Status().Reconnects != 1 {
			t.Errorf("its status is %+v", a.Status())
		}
	})
}
