package nodetest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/worlddb/worldd/internal/commit/node"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/schema"
)

// WithTables gives a world the tables that Churn's rows are in. scores has a field of each type, and guilds has two
// unique indexes.
func WithTables(config *node.Config) {
	config.Starter.Tables = []schema.Table{
		{
			Name: "scores",
			Fields: []schema.Field{
				{Name: "points", Type: schema.Int},
				{Name: "title", Type: schema.Text},
				{Name: "ranked", Type: schema.Bool},
				{Name: "at", Type: schema.Time},
				{Name: "extra", Type: schema.JSON},
			},
			Indexes: []schema.Index{{Name: "top", Fields: []string{"-points"}}},
		},
		{
			Name:   "guilds",
			Fields: []schema.Field{{Name: "name", Type: schema.Text}, {Name: "hall", Type: schema.Int}},
			Indexes: []schema.Index{
				{Name: "by_hall", Fields: []string{"-hall"}, Unique: true},
				{Name: "by_name", Fields: []string{"name"}, Unique: true},
			},
		},
	}
}

func (n *Node) catalog() (catalog world.Catalog) {
	Must(n.t, n.Committed.View(func(s *replay.State) error {
		catalog = s.World.Catalog()
		return nil
	}))
	return catalog
}

// Rows formats every row of every table, including what is retired, as lines of "table key owner value". It leaves
// out versions, which differ between timelines.
func (n *Node) Rows() string {
	var lines []string
	for _, table := range n.catalog().Tables {
		Must(n.t, n.Committed.View(func(s *replay.State) error {
			return s.World.EachRow(table.Name, "", func(row world.Row) bool {
				lines = append(lines, strings.Join([]string{table.Name, row.Key, row.Owner, row.Value}, " "))
				return true
			})
		}))
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

// rowOp returns a random op on a row of WithTables. Keys and unique values are few, so that they often collide.
func (c *Churn) rowOp() string {
	rng := c.rng
	key := pick(rng, "k1", "k2", "k3", `<"é/`)
	score := fmt.Sprintf(`"table":"scores","key":%q`, key)
	guild := fmt.Sprintf(`"table":"guilds","key":%q`, key)
	owner := pick(rng, "", fmt.Sprintf(`,"owner":%q`, pick(rng, c.accounts...)))
	name := pick(rng, "", "Ash", "Elm", "Oak", "Yew", "<&>")
	number := rng.IntN(7) - 2

	// Each candidate is the JSON of an op, without `{"op":` and the closing brace.
	return `{"op":` + pick(rng,
		fmt.Sprintf(`"put_row",%s,"value":{"points":%d,"title":%q}%s`, score, number, name, owner),
		fmt.Sprintf(`"put_row",%s,"value":{"ranked":true,"at":"2027-01-05T14:30:00.25+01:00",`+
			`"extra":{"z":[1.50,null],"a":%q}}%s`, score, name, owner),
		fmt.Sprintf(`"update_row",%s,"add":{"points":%d}`, score, number),
		fmt.Sprintf(`"delete_row",%s`, score),
		fmt.Sprintf(`"put_row",%s,"value":{"name":%q,"hall":%d}%s`, guild, name, number, owner),
		fmt.Sprintf(`"put_row",%s,"value":{"name":%q,"hall":%d}`, guild, name, number),
		fmt.Sprintf(`"update_row",%s,"set":{"name":%q}`, guild, name),
		fmt.Sprintf(`"delete_row",%s`, guild),
	) + "}"
}
