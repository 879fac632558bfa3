package recovery_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/internal/history/restorelist"
	"github.com/worlddb/worldd/internal/server/api"
	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/internal/testing/nodetest"
	"github.com/worlddb/worldd/internal/testing/simdisk"
	"github.com/worlddb/worldd/internal/testing/torture"
	"github.com/worlddb/worldd/recovery"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/reply"
	"github.com/worlddb/worldd/world/request"
)

func apiOf(n *nodetest.Node) http.Handler {
	return api.New(n.Node, nodetest.AdminToken, slog.New(slog.DiscardHandler))
}

// linesOf returns the lines of a restore list in /new. An empty list has no file.
func linesOf(t *testing.T, d disk.FS, name string) []string {
	text, err := disk.ReadFile(d, "/new/"+name)
	if !errors.Is(err, fs.ErrNotExist) {
		must(t, err)
	}
	return slices.Collect(strings.Lines(string(text)))
}

func repeatsRefusal(line string) bool { return new(request.Parser).Parse(line)[0].RepeatsRefusal() }

// send returns why a line was not committed, or "".
func send(t *testing.T, n *nodetest.Node, line string) string {
	t.Helper()
	requests := new(request.Parser).Parse(line)
	must(t, requests[0].Err)
	outcomes := make([]engine.Outcome, 1)
	must(t, n.Execute(requests, outcomes))
	if refusal, is := errors.AsType[*world.Refusal](outcomes[0].Err); is {
		return refusal.Code + ": " + refusal.Message
	}
	if outcomes[0].Err != nil {
		return outcomes[0].Err.Error()
	}
	if outcomes[0].Refused() && !requests[0].RepeatsRefusal() {
		return nodetest.JSON(outcomes[0].Answer)
	}
	return ""
}

func submit(t *testing.T, n *nodetest.Node, d disk.FS, names ...string) (refusals []string) {
	t.Helper()
	for _, name := range names {
		for _, line := range linesOf(t, d, name) {
			if refusal := send(t, n, line); refusal != "" {
				refusals = append(refusals, refusal+" in "+line)
			}
		}
	}
	return refusals
}

func mustSubmit(t *testing.T, n *nodetest.Node, d disk.FS, names ...string) {
	t.Helper()
	if refusals := submit(t, n, d, names...); refusals != nil {
		t.Fatalf("%s: %s", names, refusals)
	}
}

func isUsed(n *nodetest.Node, once string) bool {
	out := n.Try("again "+once, `{"op":"create_account","account":"prober","if_missing":true}],"once":%q,"meta":[0`, once)
	return strings.Contains(nodetest.JSON(out.Answer), "already_done")
}

func itemsOf(n *nodetest.Node) map[client.ItemID]client.Item {
	items := map[client.ItemID]client.Item{}
	for id, a := range n.Accounts() {
		a.Containers[""] = a.Container
		for name, container := range a.Containers {
			for _, item := range container.Items {
				item.Holder = id + "/" + name
				items[item.ID] = item
			}
		}
	}
	return items
}

// taken describes each item that has been destroyed, lessened, moved or altered, as it was before.
func taken(before, after map[client.ItemID]client.Item) (names []string) {
	for id, was := range before {
		is := after[id]
		if is.Quantity < was.Quantity || is.Holder != was.Holder || is.Slot != was.Slot ||
			string(is.Attrs) != string(was.Attrs) {
			names = append(names, fmt.Sprint(id, " ", was.Holder, " ", was.Kind, " ", string(was.Attrs)))
		}
	}
	return names
}

// stateOf formats all that the lists must repeat: what the accounts have, the rows and the holds.
func stateOf(n *nodetest.Node) string {
	return nodetest.Holdings(n.Accounts()) + "\n" + n.Rows() + "\n" + n.Holds()
}

// pastWorld is a random history, restored to its middle.
type pastWorld struct {
	*nodetest.RandomHistory
	disk     *simdisk.Disk
	left     *restorelist.Summary
	holdings string
	// before has the items as each transaction after the point found them, by its seq.
	before map[uint64]map[client.ItemID]client.Item
	// laterOnces were used after the point.
	laterOnces []string
}

func restoreRandomHistory(t *testing.T, seed uint64) pastWorld {
	return restoreRandomHistoryWith(t, seed, func(*nodetest.Node) {})
}

// restoreRandomHistoryWith calls last at the end of the old history.
func restoreRandomHistoryWith(t *testing.T, seed uint64, last func(*nodetest.Node)) pastWorld {
	d := simdisk.New()
	config := archiving(d)
	nodetest.WithTables(&config)
	n := nodetest.Start(t, config)
	p := pastWorld{
		RandomHistory: n.NewRandomHistory(apiOf(n), seed, "old"),
		disk:          d,
		before:        map[uint64]map[client.ItemID]client.Item{},
	}
	n.MustBackUp(d, "/backup")
	for range 60 {
		p.Step()
	}
	cut := n.Seq()
	earlierOnces := len(p.Onces)
	for range 120 {
		items := itemsOf(n)
		first := n.Seq() + 1
		p.Step()
		for seq := first; seq <= n.Seq(); seq++ {
			p.before[seq] = items
		}
	}
	last(n)
	p.holdings = stateOf(n)
	p.laterOnces = p.Onces[earlierOnces:]
	must(t, n.Close())
	req := restoreTo(cut)
	if seed%2 == 0 {
		req = recovery.Request{Into: "/new", UntilSeq: &cut}
	}
	report, err := recovery.Recover(at(d), req)
	must(t, err)
	p.left = report.LeftOut
	return p
}

func eachSeed(t *testing.T, quick uint64, test func(t *testing.T, seed uint64)) {
	seeds := quick
	if torture.On() {
		seeds = 500
	}
	for seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			test(t, seed)
		})
	}
}

func TestRestorePlusListEqualsTheOriginal(t *testing.T) {
	eachSeed(t, 24, func(t *testing.T, seed uint64) {
		p := restoreRandomHistory(t, seed)
		n := startRestoredWith(t, p.disk, nodetest.WithTables)
		if !strings.Contains(strings.Join(linesOf(t, p.disk, restorelist.LeftOutFile), ""), `"op":"put_row"`) {
			t.Error("no line changes a row")
		}
		mustSubmit(t, n, p.disk, restorelist.LeftOutFile)
		if got := stateOf(n); got != p.holdings {
			t.Fatalf("got\n%s\nwant\n%s\n%+v", got, p.holdings, p.left)
		}
		mustSubmit(
			t,
			n,
			p.disk,
			restorelist.LeftOutFile,
			restorelist.ReceiptsFile,
			restorelist.HeldFile,
			restorelist.FreezesFile,
			restorelist.DeletionsFile,
		)
		if got := stateOf(n); got != p.holdings {
			t.Fatalf("after every list, some for the second time, got\n%s\nwant\n%s", got, p.holdings)
		}
		for _, once := range p.Onces {
			if !isUsed(n, once) {
				t.Errorf("%s can be done again", once)
			}
		}
		for key, ops := range p.Sent {
			out := n.Try(key, "%s", ops)
			if got := string(reply.AppendAnswer([]byte("{"), out.Answer)); out.Err != nil || !out.Replayed ||
				got != p.Results[key] {
				t.Errorf("%s, sent again, gives %s and %v, want %s", key, got, out.Err, p.Results[key])
			}
		}
		if got := stateOf(n); got != p.holdings {
			t.Fatalf("after the services sent everything again, got\n%s\nwant\n%s", got, p.holdings)
		}
		hash := n.Hash()
		must(t, n.Close())
		replayed, err := recovery.Verify(recovery.Options{Dir: "/new", FS: p.disk})
		must(t, err)
		if replayed.Hash != hash || len(replayed.Damage) > 0 {
			t.Errorf("the new journal replays to %+v, and the hash was %s", replayed, hash)
		}
	})
}

func TestReceiptsAloneCarryEveryOnceOrItIsHeldByName(t *testing.T) {
	eachSeed(t, 8, func(t *testing.T, seed uint64) {
		p := restoreRandomHistory(t, seed)
		n := startRestoredWith(t, p.disk, nodetest.WithTables)
		mustSubmit(t, n, p.disk, restorelist.ReceiptsFile, restorelist.FreezesFile, restorelist.DeletionsFile)
		held := strings.Join(linesOf(t, p.disk, restorelist.HeldFile), "")
		for _, once := range p.laterOnces {
			if isHeld := strings.Contains(held, strconv.Quote(once)); isUsed(n, once) == isHeld {
				t.Errorf("%s is held: %v, and must be either used or held", once, isHeld)
			}
		}
	})
}

// seqOfLine returns the seq of the transaction that a line repeats.
func (p pastWorld) seqOfLine(t *testing.T, line string) uint64 {
	var request struct{ Key string }
	must(t, json.Unmarshal([]byte(line), &request))
	if seq, keyed := p.SeqOf[request.Key]; keyed {
		return seq
	}
	seq, err := strconv.ParseUint(request.Key[strings.LastIndex(request.Key, ":")+1:], 10, 64)
	must(t, err)
	return seq
}

// Here play goes on between the lines, a third of them are dropped, and the rest come twice, once out of order.
func TestNoLineTakesAnItemThatTheOriginalDidNot(t *testing.T) {
	// With some seeds, every line that would take an item is refused.
	var checked atomic.Int64
	t.Cleanup(func() {
		if checked.Load() == 0 {
			t.Error("no line took an item")
		}
	})
	eachSeed(t, 12, func(t *testing.T, seed uint64) {
		p := restoreRandomHistory(t, seed)
		n := startRestoredWith(t, p.disk, nodetest.WithTables)
		play := n.NewRandomHistory(apiOf(n), seed+1000, "new")
		rng := rand.New(rand.NewPCG(seed, 2))
		lines := slices.DeleteFunc(linesOf(t, p.disk, restorelist.LeftOutFile), func(line string) bool {
			// Play needs its accounts, and a refusal takes nothing.
			return rng.IntN(3) == 0 || strings.Contains(line, "delete_account") || repeatsRefusal(line)
		})
		again := slices.Clone(lines)
		rng.Shuffle(len(again), func(i, j int) { again[i], again[j] = again[j], again[i] })
		for _, line := range append(lines, again...) {
			if rng.IntN(4) == 0 {
				play.Step()
			}
			before := itemsOf(n)
			send(t, n, line)
			original := p.before[p.seqOfLine(t, line)]
			for _, item := range taken(before, itemsOf(n)) {
				checked.Add(1)
				id, _, _ := strings.Cut(item, " ")
				if !wasFound(taken(original, nil), item, line) || !strings.Contains(line, `"item":"`+id+`"`) {
					t.Fatalf("%s took %s, which the original did not find so", line, item)
				}
			}
		}
	})
}

var holdContainer = regexp.MustCompile(`/hold/\S+`)

// wasFound reports whether the original found an item as the line did. A line that captures from a hold which has
// expired since takes the item from the account that it went back to.
func wasFound(originals []string, item, line string) bool {
	return slices.ContainsFunc(originals, func(original string) bool {
		returned := holdContainer.ReplaceAllString(original, "/")
		return original == item || returned == item && strings.Contains(line, "/hold/")
	})
}
