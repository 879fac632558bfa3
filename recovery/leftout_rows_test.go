package recovery_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/worlddb/worldd/internal/commit/node"
	"github.com/worlddb/worldd/internal/history/restorelist"
	"github.com/worlddb/worldd/internal/testing/nodetest"
	"github.com/worlddb/worldd/internal/testing/simdisk"
	"github.com/worlddb/worldd/recovery"
	"github.com/worlddb/worldd/world/schema"
)

// rowWorld is a world with tables, whose restore point is just after the account a has founded the guild g1.
type rowWorld struct {
	*nodetest.Node
	t    *testing.T
	disk *simdisk.Disk
	cut  uint64
	// configure gives the world its latest tables.
	configure func(*node.Config)
}

func putGuild(key, name string, hall int, owner string) string {
	return fmt.Sprintf(`{"op":"put_row","table":"guilds","key":%q,"value":{"name":%q,"hall":%d},"owner":%q}`,
		key, name, hall, owner)
}

// asReceipt gives the ops for Node.Do a once.
func asReceipt(ops string) string { return ops + `],"once":"paid","meta":[0` }

func newRowWorld(t *testing.T) *rowWorld {
	w := &rowWorld{t: t, disk: simdisk.New()}
	w.start(nodetest.WithTables)
	w.Do("found", `{"op":"create_account","account":"a"},%s`, putGuild("g1", "Ash", 1, "a"))
	w.MustBackUp(w.disk, "/backup")
	w.cut = w.Seq()
	return w
}

func (w *rowWorld) start(configure func(*node.Config)) {
	config := archiving(w.disk)
	configure(&config)
	w.configure = configure
	w.Node = nodetest.Start(w.t, config)
}

// restore replaces the world by its restored copy, and returns the rows that it had.
func (w *rowWorld) restore() (original string) {
	original = w.Rows()
	must(w.t, w.Close())
	_, err := recovery.Recover(at(w.disk), restoreTo(w.cut))
	must(w.t, err)
	w.Node = startRestoredWith(w.t, w.disk, w.configure)
	return original
}

func (w *rowWorld) expectRows(want string) {
	w.t.Helper()
	if got := w.Rows(); got != want {
		w.t.Fatalf("got\n%.2000s\nwant\n%.2000s", got, want)
	}
}

func TestAReceiptCreatesTheNewOwnerOfItsRow(t *testing.T) {
	w := newRowWorld(t)
	w.Do("sign-up", `{"op":"create_account","account":"new"}`)
	w.Do("charter", "%s", asReceipt(putGuild("g2", "Elm", 2, "new")))
	original := w.restore()
	mustSubmit(t, w.Node, w.disk, restorelist.ReceiptsFile)
	w.expectRows(original)
}

func TestALineDoesNotOverwriteARowThatPlayHasChanged(t *testing.T) {
	w := newRowWorld(t)
	w.Do("rename", "%s", putGuild("g1", "Elm", 1, "a"))
	w.Do("second", "%s", putGuild("g2", "Oak", 2, "a"))
	w.Do("third", "%s", putGuild("g3", "Yew", 3, "a"))
	w.Do("disband", `{"op":"delete_row","table":"guilds","key":"g1"}`)
	w.restore()
	w.Do("play", "%s,%s", putGuild("g1", "Yew", 1, "a"), putGuild("g2", "Fir", 2, "a"))
	played := w.Rows()
	expectRefusals(t, submit(t, w.Node, w.disk, restorelist.LeftOutFile),
		"version_mismatch", "version_mismatch", "not_unique", "version_mismatch")
	w.expectRows(played)
}

func TestTheListOfDeletionsErasesRows(t *testing.T) {
	w := newRowWorld(t)
	w.Do("erase", `{"op":"delete_account","account":"a"}`)
	w.restore()
	if list := strings.Join(linesOf(t, w.disk, restorelist.LeftOutFile), ""); strings.Contains(list, "Ash") {
		t.Errorf("the list has the erased value: %s", list)
	}
	w.expectRows(`guilds g1 a {"hall":"1","name":"Ash"}`)
	mustSubmit(t, w.Node, w.disk, restorelist.DeletionsFile)
	w.expectRows("")
}

func TestARevertedReceiptDoesNotGrantItsRow(t *testing.T) {
	w := newRowWorld(t)
	w.Do("charter", "%s", asReceipt(putGuild("g2", "Elm", 2, "a")))
	if !nodetest.Revert(apiOf(w.Node), fmt.Sprintf(`"seqs":[%d]`, w.Seq())) {
		t.Fatal("nothing was reverted")
	}
	original := w.restore()
	mustSubmit(t, w.Node, w.disk, restorelist.ReceiptsFile)
	w.expectRows(original)
	mustSubmit(t, w.Node, w.disk, restorelist.RevertedFile)
	w.expectRows(original + "\n" + `guilds g2 a {"hall":"2","name":"Elm"}`)
}

func TestListsFollowAChangeOfTables(t *testing.T) {
	w := newRowWorld(t)
	w.Do("before", `%s,{"op":"put_row","table":"scores","key":"a","value":{"title":%q}}`,
		putGuild("g2", "Elm", 2, "a"), strings.Repeat("<", schema.MaxValueBytes-200))
	must(t, w.Close())
	w.start(func(config *node.Config) {
		config.Starter.Tables = []schema.Table{
			{
				Name:    "guilds",
				Fields:  []schema.Field{{Name: "name", Type: schema.Text}, {Name: "motto", Type: schema.Text}},
				Indexes: []schema.Index{{Name: "both", Fields: []string{"name", "motto"}, Unique: true}},
			},
			{Name: "wars"},
		}
		config.Manifest = &config.Starter
	})
	w.Do("after", `{"op":"update_row","table":"guilds","key":"g2","set":{"motto":"Grow"}},`+
		`{"op":"delete_row","table":"guilds","key":"g1"},{"op":"put_row","table":"wars","key":"w","value":{}}`)
	original := w.restore()
	mustSubmit(t, w.Node, w.disk, restorelist.LeftOutFile)
	w.expectRows(original)
}
