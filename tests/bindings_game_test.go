package tests

import (
	"encoding/json"
	"os"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/realm"
)

// awkwardRelease is the variable that makes the test binary a server of awkwardGame, which saves linking another.
const awkwardRelease = "WORLDD_TEST_AWKWARD_RELEASE"

func init() {
	if release := os.Getenv(awkwardRelease); release != "" {
		worldd.Main(awkwardGame(release))
	}
}

// awkwardNames are each declared as a command, a query, a view, a component and a notice.
var awkwardNames = []string{
	"class", "two words", `say "hi"`, `back\slash`, "größe", "名前", "😀", "9lives", "!!!", "line\u2028end",
	"a.b", "a_b", "A-b", "${x}`'%d", "<b>&", "ToString", "Commands", "Codec", "Schema", "__proto__", "constructor",
}

type (
	// everything has a field of each type that JSON can have.
	everything struct {
		Big    int64              `json:"big"`
		Huge   uint64             `json:"huge"`
		Quoted int64              `json:"quoted,string"`
		IDs    []worldd.Entity    `json:"ids"`
		Small  int8               `json:"small"`
		Ratio  float64            `json:"ratio"`
		At     time.Time          `json:"at"`
		Data   []byte             `json:"data"`
		Maybe  *int32             `json:"maybe"`
		Inner  *awkwardFields     `json:"inner,omitempty"`
		Left   string             `json:"left,omitempty"`
		ByName map[string][]int64 `json:"by_name"`
		Any    json.RawMessage    `json:"any"`
	}
	awkwardFields struct {
		Comment string `json:"*/"`
		Dotted  int64  `json:"a.b"`
		Lower   bool   `json:"name"`
		Upper   bool   `json:"Name"`
		Method  uint16 `json:"to string"`
	}
	// awkwardValue is a component, whose fields' names are freer than JSON's.
	awkwardValue struct {
		Name   string  `json:"\"quoted\""` //nolint:staticcheck // the tag is odd on purpose
		Big    int64   `json:"a.b"`
		Levels []uint8 `json:"-,"` //nolint:staticcheck // the tag is odd on purpose
	}
	prize struct {
		Points int64
		Won    time.Time
	}
)

// awkwardGame returns the stock game with more rules. Release "2" changes the result of the command "later".
func awkwardGame(release string) *worldd.Game {
	g := realm.New()
	prizes := worldd.NewTable[prize](g, "prizes")
	for _, name := range awkwardNames {
		component := worldd.NewComponent[awkwardValue](g, name, worldd.OwnerOnly)
		notice := worldd.NewNotice[awkwardValue](g, name)
		worldd.NewCommand(g, name, func(tx *worldd.Tx, args awkwardFields) (string, error) {
			value := awkwardValue{Name: name, Big: args.Dotted, Levels: []uint8{255}}
			component.Set(tx, tx.Player(), value)
			notice.Send(tx, worldd.ToPlayer(tx.Account()), value)
			return name, nil
		})
		worldd.NewLookup(g, name, func(*worldd.Tx, struct{}) (string, error) { return "query " + name, nil })
		worldd.NewContainerView(g, name, []string{name, "a, b"}, func(tx *worldd.Tx, _ struct{}) (string, error) {
			return tx.Account(), nil
		})
	}

	echo := func(_ *worldd.Tx, args everything) (everything, error) { return args, nil }
	worldd.NewCommand(g, "echo", echo)
	worldd.NewServiceLookup(g, "echo", echo)
	worldd.NewServiceCommand(g, "award", func(tx *worldd.Tx, points int64) (int64, error) {
		prizes.Put(tx, tx.Account(), prize{Points: points})
		return points, nil
	})
	shown := worldd.Show{Fields: []string{"points", "won"}, Key: true, Owner: true}
	worldd.NewView(g, "prize", prizes.ByKey(), shown, func(tx *worldd.Tx, _ struct{}) (worldd.Range, error) {
		return worldd.Range{From: tx.Account(), To: tx.Account()}, nil
	})

	if release == "2" {
		worldd.NewCommand(g, "later", func(*worldd.Tx, struct{}) (string, error) { return "", nil })
	} else {
		worldd.NewCommand(g, "later", func(*worldd.Tx, struct{}) (int32, error) { return 0, nil })
	}
	return g
}
