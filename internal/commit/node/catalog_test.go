package node_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/worlddb/worldd/internal/commit/host"
	"github.com/worlddb/worldd/internal/commit/node"
	"github.com/worlddb/worldd/internal/testing/nodetest"
	"github.com/worlddb/worldd/internal/testing/simdisk"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/schema"
)

// manifestOf returns a manifest whose version is also its currency's limit, so that two versions differ in substance.
func manifestOf(version int64) *world.Catalog {
	return &world.Catalog{Name: "test", Version: version, Currencies: []world.Asset{{Name: "gold", Max: version}}}
}

func catalogOf(t *testing.T, n *nodetest.Node) (catalog world.Catalog) {
	must(t, n.Committed.View(func(state *replay.State) error {
		catalog = state.World.Catalog()
		return nil
	}))
	return catalog
}

// manifestStart is one start of a world, and what should come of it.
type manifestStart struct {
	binary, file *world.Catalog
	wantGold     int64
	// wantAlarm and wantRefusal are parts of their messages.
	wantAlarm, wantRefusal string
}

func (s manifestStart) run(t *testing.T, fsys *simdisk.Disk) {
	t.Helper()
	config := nodetest.Config(fsys)
	config.Starter = *s.binary
	config.Manifest = s.file
	n, err := nodetest.Open(t, config)
	if s.wantRefusal != "" {
		if err == nil || !strings.Contains(err.Error(), s.wantRefusal) {
			t.Fatalf("%+v: the start gave %v", s, err)
		}
		return
	}
	must(t, err)
	gold := catalogOf(t, n).Currencies[0]
	if gold.Max != s.wantGold || gold.Retired {
		t.Errorf("%+v: the world has %+v", s, gold)
	}
	alarm := manifestAlarm(n.Node)
	if (alarm == "") != (s.wantAlarm == "") || !strings.Contains(alarm, s.wantAlarm) {
		t.Errorf("%+v: the alarm is %q", s, alarm)
	}
	must(t, n.Close())
}

func manifestAlarm(n *node.Node) string {
	for _, alarm := range n.Alarms.List() {
		if alarm.Code == "manifest_ignored" {
			return alarm.Message
		}
	}
	return ""
}

func TestWhichManifestAStartAdopts(t *testing.T) {
	edited := func(version, gold int64) *world.Catalog {
		catalog := manifestOf(version)
		catalog.Currencies[0].Max = gold
		return catalog
	}
	otherGame := manifestOf(9)
	otherGame.Name = "other"
	for name, starts := range map[string][]manifestStart{
		"a lower file is refused, and going back takes a higher version": {
			{binary: manifestOf(1), file: manifestOf(3), wantGold: 3},
			{binary: manifestOf(1), file: manifestOf(2), wantRefusal: "set its version to 4"},
			{binary: manifestOf(1), wantGold: 3},
			{binary: manifestOf(1), file: edited(4, 2), wantGold: 2},
			{binary: manifestOf(1), file: edited(4, 7), wantGold: 7},
		},
		"a world follows its binary upwards only": {
			{binary: manifestOf(1), wantGold: 1},
			{binary: manifestOf(2), wantGold: 2},
			{binary: manifestOf(1), wantGold: 2},
			{binary: otherGame, wantGold: 2},
			{binary: edited(2, 7), wantGold: 2, wantAlarm: "Raise the version"},
			{binary: edited(3, 7), wantGold: 7},
		},
		"a binary never replaces a studio's file": {
			{binary: manifestOf(1), wantGold: 1},
			{binary: manifestOf(1), file: edited(1, 7), wantGold: 7},
			{binary: manifestOf(1), wantGold: 7},
			{binary: manifestOf(2), wantGold: 7, wantAlarm: "Restart with --world"},
			{binary: manifestOf(2), file: edited(1, 7), wantGold: 7},
		},
	} {
		t.Run(name, func(t *testing.T) {
			fsys := simdisk.New()
			for _, start := range starts {
				start.run(t, fsys)
			}
		})
	}
}

func TestAWorldOfRelease1FollowsItsBinaryOnceGivenThatManifest(t *testing.T) {
	fsys := simdisk.New()
	config := nodetest.Config(fsys)
	config.Starter = *manifestOf(1)
	n := nodetest.Start(t, config)
	stored := catalogOf(t, n)
	stored.Source = "" // as release 1 wrote it
	must(t, n.Epoch().SetCatalog(stored))
	hash := n.Hash()
	must(t, n.Close())

	n = nodetest.Start(t, config)
	if n.Hash() != hash {
		t.Error("a start with the same manifest has changed the world")
	}
	must(t, n.Close())
	manifestStart{binary: manifestOf(2), wantGold: 1, wantAlarm: "Restart with --world"}.run(t, fsys)
	manifestStart{binary: manifestOf(2), file: manifestOf(2), wantGold: 2}.run(t, fsys)
	manifestStart{binary: manifestOf(3), wantGold: 3}.run(t, fsys)
}

func TestClusterRunsWithoutAUniqueIndexThatItsRowsBreak(t *testing.T) {
	manifest := func(version int64, unique bool) *world.Catalog {
		catalog := nodetest.Config(nil).Starter
		catalog.Version = version
		catalog.Tables = []schema.Table{{
			Name:    "guilds",
			Fields:  []schema.Field{{Name: "name", Type: schema.Text}},
			Indexes: []schema.Index{{Name: "name", Fields: []string{"name"}, Unique: unique}},
		}}
		return &catalog
	}
	current := manifest(1, false)
	g := newGroupWith(t, func(_ *member, config *node.Config) { config.Manifest = current }, "a", "b", "c")
	upgrade := func(version int64) {
		current = manifest(version, true)
		for _, m := range g.members {
			must(t, m.Close())
		}
		for _, m := range g.members {
			g.start(m)
		}
	}
	put := func(key string) string { return `{"op":"put_row","table":"guilds","key":"` + key + `","value":{}}` }
	isRaised := func(m *member) bool {
		return slices.ContainsFunc(m.Alarms.List(), func(a host.Alarm) bool { return a.Code == "index_not_unique" })
	}
	g.do("twins", put("x")+","+put("y"))
	g.agree()

	upgrade(2)
	leader := g.do("mend", `{"op":"delete_row","table":"guilds","key":"y"}`)
	indexes := catalogOf(t, leader.Node).Tables[0].Indexes
	if !isRaised(leader) || len(indexes) != 1 || indexes[0].Unique {
		t.Fatalf("the alarms are %v, and the indexes %+v", leader.Alarms.List(), indexes)
	}
	g.agree()

	upgrade(3)
	leader = g.do("again", put("y"))
	answer := nodetest.JSON(leader.Try("again", "%s", put("y")).Answer)
	if isRaised(leader) || !strings.Contains(answer, "not_unique") {
		t.Errorf("the alarms are %v, and the answer is %s", leader.Alarms.List(), answer)
	}
}
