package api

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/worlddb/worldd/internal/commit/node"
	"github.com/worlddb/worldd/internal/history/revert"
	"github.com/worlddb/worldd/internal/testing/nodetest"
	"github.com/worlddb/worldd/internal/testing/simdisk"
	"github.com/worlddb/worldd/internal/testing/torture"
	"github.com/worlddb/worldd/world/schema"
)

// guildOps turns "g1 Ash m; g2 Elm; g1" into ops: two that put a guild, with and without an owner, and one that deletes
// a guild. Each guild has a hall of its own. An op in JSON stays as it is.
func guildOps(text string) string {
	var ops []string
	for op := range strings.SplitSeq(text, "; ") {
		switch f := strings.Fields(op); {
		case strings.HasPrefix(op, "{"):
		case len(f) == 1:
			op = fmt.Sprintf(`{"op":"delete_row","table":"guilds","key":%q}`, f[0])
		default:
			op = fmt.Sprintf(`{"op":"put_row","table":"guilds","key":%q,"value":{"name":%q,"hall":%s}`, f[0], f[1], f[0][1:])
			if len(f) > 2 {
				op += fmt.Sprintf(`,"owner":%q`, f[2])
			}
			op += "}"
		}
		ops = append(ops, op)
	}
	return strings.Join(ops, ",")
}

// changeGuilds commits guildOps, and returns the transaction's seq.
func (r *rig) changeGuilds(text string) uint64 {
	r.t.Helper()
	return r.node.Do(fmt.Sprint("after-", r.node.Seq()), "%s", guildOps(text)).Seq
}

// expectGuilds compares the rows with a text in the form that guildOps takes.
func (r *rig) expectGuilds(want string) {
	r.t.Helper()
	var guilds []string
	for line := range strings.Lines(r.node.Rows()) {
		f := strings.SplitN(line, " ", 4)
		guilds = append(guilds, strings.TrimSpace(f[1]+" "+decode[struct{ Name string }](r.t, f[3]).Name+" "+f[2]))
	}
	if got := strings.Join(guilds, "; "); got != want {
		r.t.Fatalf("got %q, want %q", got, want)
	}
}

const firstGuilds = "g1 Ash ann; g2 Elm; g3 Oak m"

func newGuildRig(t *testing.T, change func(*node.Config)) *rig {
	r := newRig(t, change)
	r.node.Do("accounts", `{"op":"create_account","account":"m"},{"op":"create_account","account":"ann"}`)
	r.changeGuilds(firstGuilds)
	return r
}

func rowsLeft(plan revert.Plan) string {
	var left []string
	for _, row := range plan.RowsLeft {
		left = append(left, row.Key+" "+row.Code)
	}
	return strings.Join(left, "; ")
}

func TestRevertOfRows(t *testing.T) {
	const eraseAnn = `{"op":"delete_account","account":"ann"}`
	// A transaction that begins with "!" is reverted.
	for name, c := range map[string]struct {
		txs          []string
		guilds, left string
	}{
		"a new, a changed and a deleted row": {txs: []string{"!g4 Yew m; g1 Fir m; g3"}, guilds: firstGuilds},
		"several changes go back to the first": {
			txs: []string{"!g1 A; g1 B", "g5 Box", "!g1", "!g1 C m"}, guilds: firstGuilds + "; g5 Box",
		},
		"a row that had no owner has none again": {txs: []string{"!g2 Elm m"}, guilds: firstGuilds},
		"changes that cancel out":                {txs: []string{"!g4 Yew", "!g4"}, guilds: firstGuilds},
		"a row that was changed since stays": {
			txs: []string{"!g1 Fir; g2 Yew", "g1 Box"}, guilds: "g1 Box ann; g2 Elm; g3 Oak m", left: "g1 changed_since",
		},
		"so does one that was given the same value again": {
			txs: []string{"!g1 Fir", "g1 Fir"}, guilds: "g1 Fir ann; g2 Elm; g3 Oak m", left: "g1 changed_since",
		},
		"only the changes after another's are undone": {
			txs: []string{"!g1 A", "g1 B", "!g1 C"}, guilds: "g1 B ann; g2 Elm; g3 Oak m", left: "g1 changed_since",
		},
		"an erased account's row does not come back": {
			txs: []string{"!" + eraseAnn}, guilds: "g2 Elm; g3 Oak m", left: "g1 owner_deleted",
		},
		"nor does its value": {
			txs: []string{"!g1 Fir m", eraseAnn}, guilds: "g1 Fir m; g2 Elm; g3 Oak m", left: "g1 owner_deleted",
		},
		"a name that another row has taken": {
			txs: []string{"!g1; g3 Fir", "g4 Ash"}, guilds: "g2 Elm; g3 Oak m; g4 Ash", left: "g1 not_unique",
		},
		"names that went round in a circle": {txs: []string{"!g1 X; g2 Ash; g3 Elm; g1 Oak"}, guilds: firstGuilds},
		"a row that is left keeps another from its name": {
			txs:    []string{"!g3 X; g2 Oak; g1 Elm", "g4 Ash"},
			guilds: "g1 Elm ann; g2 Oak; g3 X m; g4 Ash", left: "g1 not_unique; g2 not_unique; g3 not_unique",
		},
		"two rows that had one name at different times": {
			txs:    []string{"!g1 X", "g2 Ash", "!g2 Y"},
			guilds: "g1 Ash ann; g2 Y; g3 Oak m", left: "g2 not_unique",
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newGuildRig(t, nodetest.WithTables)
			r.node.MustHibernate("ann")
			var seqs []uint64
			for _, tx := range c.txs {
				ops, isChosen := strings.CutPrefix(tx, "!")
				if seq := r.changeGuilds(ops); isChosen {
					seqs = append(seqs, seq)
				}
			}
			plan := r.revertOnce(seqsField(seqs))
			r.expectGuilds(c.guilds)
			if got := rowsLeft(plan); got != c.left {
				t.Errorf("it leaves %q, want %q: %+v", got, c.left, plan.RowsLeft)
			}
		})
	}
}

// revertOnce plans and applies a request, which is JSON without its braces.
func (r *rig) revertOnce(request string) revert.Plan {
	r.t.Helper()
	plan := decode[revert.Plan](r.t, r.expect("POST /v1/revert", "{"+request+"}", 200))
	r.expect("POST /v1/revert", fmt.Sprintf(`{%s,"plan":%q}`, request, plan.ID), 200)
	return plan
}

func (r *rig) revertSeqs(seqs ...uint64) revert.Plan {
	r.t.Helper()
	return r.revert(seqsField(seqs))
}

func TestRevertOfAnAccountTakesItsRows(t *testing.T) {
	r := newGuildRig(t, nodetest.WithTables)
	since := now()
	r.changeGuilds("g1 Ash m")
	r.changeGuilds("g3 Oak ann")
	r.changeGuilds("g4 Yew m; g2 Fir")
	r.changeGuilds("g5 Box ann")
	plan := r.revert(`"account":"m","since":"` + since + `"`)
	r.expectGuilds("g1 Ash ann; g2 Fir; g3 Oak m; g5 Box ann")
	if plan.Transactions != 3 || len(plan.Notes) != 1 || !strings.Contains(plan.Notes[0], "changes to the table guilds") {
		t.Errorf("%+v", plan)
	}
}

func TestARowThatWasLeftCanBeRevertedLater(t *testing.T) {
	r := newGuildRig(t, nodetest.WithTables)
	first := r.changeGuilds("g1 A; g2 B")
	second := r.changeGuilds("g1 C")
	plan := r.revertSeqs(first)
	if want := fmt.Sprint("it was changed again at seq ", second); plan.RowsLeft[0].Message != want {
		t.Errorf("got %+v, want %s", plan.RowsLeft, want)
	}
	r.revertSeqs(second)
	r.revertSeqs(first)
	r.expectGuilds(firstGuilds)
}

func TestARevertOfRowsCanBeReverted(t *testing.T) {
	r := newGuildRig(t, nodetest.WithTables)
	earlier := r.changeGuilds("g3 Box")
	r.revertSeqs(r.changeGuilds("g1 X; g2 Ash m; g1 Elm; g3; g4 Yew"))
	r.revertSeqs(r.node.Seq())
	again := r.node.Seq()
	r.expectGuilds("g1 Elm ann; g2 Ash m; g4 Yew")
	if left := rowsLeft(r.revertSeqs(earlier)); left != "g3 changed_since" {
		t.Errorf("the deletion of g3 stands again, and the plan leaves %q", left)
	}
	r.revertSeqs(again)
	r.revertSeqs(earlier)
	r.expectGuilds(firstGuilds)
}

func TestARevertIsRefusedIfItsRowChangesAfterThePlan(t *testing.T) {
	r := newGuildRig(t, nodetest.WithTables)
	request := seqsField([]uint64{r.changeGuilds("g1 A; g2 B")})
	plan := decode[revert.Plan](t, r.expect("POST /v1/revert", "{"+request+"}", 200))
	r.changeGuilds("g2 C")
	r.expect("POST /v1/revert", fmt.Sprintf(`{%s,"plan":%q}`, request, plan.ID), 422, "plan_changed")

	// The change can also come while the plan is on its way to the leader.
	_, err := r.api.commitRevert(revert.ApprovedPlan{Ops: plan.Ops, Record: []byte("{}"), After: r.node.Seq()})
	if err == nil || !strings.Contains(err.Error(), `the row "g2" of guilds`) {
		t.Errorf("the stale plan gave %v", err)
	}
	r.expectGuilds("g1 A ann; g2 C; g3 Oak m")
}

func TestRevertOfRowsAcrossAChangeOfTables(t *testing.T) {
	for name, tables := range map[string][]schema.Table{
		"the table is retired": nil,
		"a field is retired, and a new one is unique": {{
			Name:    "guilds",
			Fields:  []schema.Field{{Name: "name", Type: schema.Text}, {Name: "founded", Type: schema.Time}},
			Indexes: []schema.Index{{Name: "both", Fields: []string{"founded", "name"}, Unique: true}},
		}},
	} {
		t.Run(name, func(t *testing.T) {
			d := simdisk.New()
			r := newGuildRig(t, func(c *node.Config) {
				c.FS = d
				nodetest.WithTables(c)
			})
			first := r.changeGuilds("g1 Fir; g3 Yew")
			second := r.changeGuilds("g1; g2 Fir")
			r.changeGuilds("g4 Oak")
			must(t, r.node.Close())

			r = newRig(t, func(c *node.Config) {
				c.FS = d
				c.Starter.Tables = tables
				c.Manifest = &c.Starter
			})
			r.revertSeqs(second)
			if left := rowsLeft(r.revertSeqs(first)); left != "g3 not_unique" {
				t.Errorf("it leaves %q", left)
			}
			r.expectGuilds("g1 Ash ann; g2 Elm; g3 Yew m; g4 Oak")
			if rows := r.node.Rows(); !strings.Contains(rows, `"hall":"1"`) {
				t.Errorf("g1 has lost its hall:\n%s", rows)
			}
		})
	}
}

func TestALargeRevertOfRowsGoesInParts(t *testing.T) {
	r := newRig(t, func(c *node.Config) {
		c.SegmentBytes = 0
		nodetest.WithTables(c)
	})
	fill := func(letter string) (seqs []uint64) {
		title := strings.Repeat(letter, schema.MaxValueBytes-200)
		for i := range 300 {
			const put = `{"op":"put_row","table":"scores","key":"%d","value":{"title":%q}}`
			seqs = append(seqs, r.node.Do(fmt.Sprint(letter, i), put, i, title).Seq)
		}
		return seqs
	}
	fill("<")
	want := r.node.Rows()
	request := seqsField(fill("x"))
	if plan := r.revertOnce(request); plan.ChangesLeft == 0 {
		t.Fatal("the first part is all of it")
	}
	if plan := r.revertOnce(request); plan.ChangesLeft != 0 || r.node.Rows() != want {
		t.Errorf("the rows are not as they were, and %d changes are left", plan.ChangesLeft)
	}
}

func TestRevertingEverythingSinceRestoresEveryRow(t *testing.T) {
	for _, seed := range torture.Seeds(3, 1000) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := newRig(t, nodetest.WithTables)
			churn := r.node.NewChurn(seed, "a", "b", "c")
			churn.Rows = 80
			var rows []string
			var parts [4][]uint64
			for i := range parts {
				rows = append(rows, r.node.Rows())
				for range 15 {
					parts[i] = append(parts[i], churn.Step())
				}
			}
			for i := len(parts) - 1; i >= 0; i-- {
				if plan := r.revertSeqs(parts[i]...); r.node.Rows() != rows[i] || len(plan.RowsLeft) > 0 {
					t.Fatalf("part %d:\n got %s\nwant %s\n%+v", i, r.node.Rows(), rows[i], plan.RowsLeft)
				}
			}
		})
	}
}

func TestAnyRevertOfRowsIsAcceptedAndCanBeReverted(t *testing.T) {
	for _, seed := range torture.Seeds(3, 1000) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := newRig(t, nodetest.WithTables)
			rng := rand.New(rand.NewPCG(seed, 1))
			churn := r.node.NewChurn(seed, "a", "b")
			churn.Rows = 100
			for range 8 {
				seqs := []uint64{churn.Step()}
				for range 8 {
					if seq := churn.Step(); rng.IntN(3) > 0 {
						seqs = append(seqs, seq)
					}
				}
				before := r.node.Rows()
				if len(r.revertOnce(seqsField(seqs)).Ops) == 0 || rng.IntN(2) == 0 {
					continue
				}
				if plan := r.revertSeqs(r.node.Seq()); r.node.Rows() != before {
					t.Fatalf("got\n%s\nwant\n%s\n%+v", r.node.Rows(), before, plan.RowsLeft)
				}
			}
		})
	}
}
