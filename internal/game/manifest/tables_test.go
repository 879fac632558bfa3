package manifest

import (
	"reflect"
	"strings"
	"testing"

	"github.com/worlddb/worldd/world/schema"
)

const scores = `name = "demo"
[tables.scores]
fields = {season = "text", player = "text", points = "int", at = "time", seen = "bool", extra = "json"}
indexes = {top = ["season", "-points"]}
unique = {entry = ["season", "player"]}
`

func TestATableKeepsTheOrderOfItsFieldsHoweverItIsWritten(t *testing.T) {
	want := []schema.Table{{
		Name: "scores",
		Fields: []schema.Field{
			{Name: "season", Type: schema.Text}, {Name: "player", Type: schema.Text}, {Name: "points", Type: schema.Int},
			{Name: "at", Type: schema.Time}, {Name: "seen", Type: schema.Bool}, {Name: "extra", Type: schema.JSON},
		},
		Indexes: []schema.Index{
			{Name: "top", Fields: []string{"season", "-points"}},
			{Name: "entry", Fields: []string{"season", "player"}, Unique: true},
		},
	}}
	withHeaders := `name = "demo"
		[tables.scores]
		indexes.top = ["season", "-points"]
		unique.entry = ["season", "player"]
		[tables.scores.fields]
		season = "text" # a comment
		player = "text"
		points = "int"
		at = "time"
		"seen" = "bool"
		extra = "json"`
	overLines := strings.Replace(scores, `player = "text", `, "# a comment\nplayer = \"text\",\n", 1)
	for _, text := range []string{scores, withHeaders, overLines} {
		if got, err := parse("world.toml", []byte(text)); err != nil || !reflect.DeepEqual(got.Tables, want) {
			t.Errorf("%s\ngave %+v, %v", text, got.Tables, err)
		}
	}
}

func TestAMistakeInATableIsNamedOnce(t *testing.T) {
	for _, c := range [][3]string{
		{"tables.scores", "tables.Scores", `:2: "tables.Scores": the table "Scores" needs another name`},
		{"[tables.scores]", "[[tables.scores]]", `:2: "tables.scores": it must be a table`},
		{"indexes =", "index =", `:4: "tables.scores.index": unknown key; here there can be: fields, indexes, unique`},
		{`"int"`, `"float"`, `:3: "tables.scores.fields.points": the field points has the type "float"; the types are`},
		{`"int"`, `0`, `:3: "tables.scores.fields.points": it must be one of "text"`},
		{"seen =", "owner =", `:3: "tables.scores.fields.owner": every row has its owner already`},
		{"seen =", `"Seen it" =`, `:3: "tables.scores.fields.Seen it": the field "Seen it" needs another name`},
		{`"-points"`, `"-score"`, `:4: "tables.scores.indexes.top": the index top names "score", which is no field`},
		{`"-points"`, `"extra"`, `:4: "tables.scores.indexes.top": the index top names extra, and a json field`},
		{`"-points"`, `1`, `:4: "tables.scores.indexes.top": it must be a list of fields`},
		{`["season", "-points"]`, `"points"`, `:4: "tables.scores.indexes.top": it must be a list of fields`},
		{`["season", "-points"]`, `[]`, `:4: "tables.scores.indexes.top": the index top has 0 fields`},
		{`{entry = ["season", "player"]}`, `["player"]`, `:5: "tables.scores.unique": it must be a table`},
		{"entry =", "top =", `:5: "tables.scores.unique.top": the index top is given twice`},
	} {
		_, err := parse("world.toml", []byte(strings.Replace(scores, c[0], c[1], 1)))
		if err == nil || !strings.HasPrefix(err.Error(), "world.toml"+c[2]) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%q gave %v, want %s", c[1], err, c[2])
		}
	}
}
