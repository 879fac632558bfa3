package node_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/worlddb/worldd/internal/commit/node"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/internal/testing/nodetest"
	"github.com/worlddb/worldd/world/schema"
)

func TestClusterKeepsAUniqueIndexWhicheverReleaseLeads(t *testing.T) {
	isUnique := false
	g := newGroupWith(t, func(_ *member, config *node.Config) {
		config.Game = sim.NewRules(nil)
		config.Game.AddTable(schema.Table{Name: "guilds", Fields: []schema.Field{{Name: "name", Type: schema.Text}}})
		config.Game.AddIndex("guilds", schema.Index{Name: "name", Fields: []string{"name"}, Unique: isUnique})
	}, "a", "b", "c")
	deploy := func(unique bool) {
		g.agree()
		isUnique = unique
		for _, m := range g.members {
			must(t, m.Close())
		}
		for _, m := range g.members {
			g.start(m)
		}
	}
	expectIndexes := func(leader *member, want string) {
		t.Helper()
		if got := fmt.Sprint(catalogOf(t, leader.Node).Tables[0].Indexes); got != want {
			t.Fatalf("the indexes are %s, want %s", got, want)
		}
	}
	put := func(key string) string { return `{"op":"put_row","table":"guilds","key":"` + key + `","value":{}}` }
	g.do("twins", put("x")+","+put("y"))

	deploy(true)
	expectIndexes(g.do("mend", `{"op":"delete_row","table":"guilds","key":"y"}`), "[{name [name] false 1}]")

	deploy(true)
	expectIndexes(g.do("same", put("x")), "[{name [name] true 3} {name@1 [name] false 1}]")

	deploy(false)
	leader := g.do("again", put("y"))
	expectIndexes(leader, "[{name [name] false 1} {name@3 [name] true 3}]")
	if answer := nodetest.JSON(leader.Try("again", "%s", put("y")).Answer); !strings.Contains(answer, "not_unique") {
		t.Errorf("the older release answers %s", answer)
	}
}
