package replay

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/worlddb/worldd/internal/testing/golden"
	"github.com/worlddb/worldd/internal/testing/simdisk"
	"github.com/worlddb/worldd/journal"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/request"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type noCold struct{}

func (noCold) Get([]byte) ([]byte, error) { return nil, nil }

// next returns the batch that continues s with one transaction for each key.
func next(t testing.TB, s *State, keys ...string) (*Batch, []byte) {
	working := s.World.Working()
	buf := make([]byte, HeaderSpace)
	for _, key := range keys {
		const line = `{"key":%q,"ops":[{"op":"create_account","account":%[1]q},{"op":"freeze","account":%[1]q}]}`
		req := new(request.Parser).Parse(fmt.Sprintf(line, key))[0]
		var err error
		buf, _, err = working.Execute(&req, noCold{}, buf)
		must(t, err)
	}
	b := &Batch{
		Epoch:      s.Epoch,
		Term:       s.EpochTerm,
		Number:     s.Batch + 1,
		TimeMicros: 1_800_000_000_000_000,
		FirstSeq:   s.Seq + 1,
		Seqs:       working.Seq() - s.Seq,
	}
	b.Base.Index = s.Index
	b.Base.Number = s.Batch
	b.Base.Seq = s.Seq
	return b, buf
}

// begun returns a state whose first epoch has begun.
func begun(t testing.TB) *State {
	s := &State{World: world.New()}
	_, err := s.Apply(journal.Entry{Index: 1, Term: 2, Data: EncodeEpoch("first")})
	must(t, err)
	return s
}

func TestOnlyABatchThatContinuesTheChainIsAccepted(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*Batch, *journal.Entry)
		want   Verdict
	}{
		"the next":                  {func(*Batch, *journal.Entry) {}, Accepted},
		"committed in a later term": {func(_ *Batch, e *journal.Entry) { e.Term++ }, Rejected},
		"after a dropped batch":     {func(b *Batch, _ *journal.Entry) { b.Number++ }, Rejected},
		"proposed twice":            {func(b *Batch, _ *journal.Entry) { b.Number-- }, Rejected},
		"of another epoch":          {func(b *Batch, _ *journal.Entry) { b.Epoch-- }, Rejected},
	} {
		s := begun(t)
		before := s.World.Hash()
		b, buf := next(t, s, "a")
		e := journal.Entry{Index: 2, Term: 2}
		c.change(b, &e)
		e.Data = b.Encode(buf)
		if got, err := s.Apply(e); got != c.want || err != nil || (s.World.Hash() == before) != (c.want == Rejected) ||
			(s.Seq == 0) != (c.want == Rejected) {
			t.Errorf("%s: %s at seq %d, %v", name, got, s.Seq, err)
		}
	}
}

func TestHistoryIsReadFromEveryCursorPastRejectedBatches(t *testing.T) {
	d := simdisk.New()
	opts := journal.Options{SegmentBytes: 4096}
	must(t, journal.Create(d, "/j", 1, nil, opts))
	j, err := journal.Open(d, "/j", opts)
	must(t, err)
	must(t, j.StartWriting())
	defer j.Close()
	s := &State{World: world.New()}
	rng := rand.New(rand.NewPCG(1, 1))
	add := func(data []byte) Verdict {
		e := journal.Entry{Index: s.Index + 1, Term: 1, Data: data}
		must(t, j.Append([]journal.Entry{e}))
		verdict, err := s.Apply(e)
		must(t, err)
		return verdict
	}
	var keys []string // keys[i] ends at seq 2(i+1)
	var checkpoint Position
	add(EncodeEpoch("t"))
	for i := range 200 {
		batch := []string{fmt.Sprint(i, "a"), fmt.Sprint(i, "b")}[:rng.IntN(3)]
		b, buf := next(t, s, batch...)
		if rng.IntN(6) == 0 {
			add(EncodeEpoch("ignored"))
		}
		if add(b.Encode(buf)) == Accepted {
			keys = append(keys, batch...)
		}
		if i == 120 {
			checkpoint = s.Position
		}
	}
	h := History{Journal: j, End: s.Position}
	h.Files, err = OpenHistoryFiles(d, "/")
	must(t, err)
	for _, stage := range []string{"whole", "in history files", "pruned"} {
		pruned := stage == "pruned"
		if stage == "in history files" {
			for _, span := range j.Spans() {
				if span.Next <= checkpoint.Index {
					must(t, h.WriteHistoryFiles(span.Next))
					must(t, j.Prune(span.Next))
				}
			}
			h.Files, err = OpenHistoryFiles(d, "/")
			must(t, err)
			if h.OldestInJournal().Seq == 0 {
				t.Fatal("the journal is still whole")
			}
		}
		if pruned {
			h.Files = nil
			h.Known = []Position{checkpoint}
		}
		oldest := h.Oldest().Seq
		if (oldest > 0) != pruned || oldest > checkpoint.Seq || s.Timeline != "t" {
			t.Fatalf("pruned %v: the oldest cursor is %d, on timeline %s", pruned, oldest, s.Timeline)
		}
		for after := range s.Seq + 1 {
			r, err := h.After(after)
			if after < oldest && errors.Is(err, ErrGone) {
				continue
			}
			must(t, err)
			var got []string
			tx, err := r.Next(s.Index)
			for ; err == nil; tx, err = r.Next(s.Index) {
				got = append(got, strings.Clone(tx.Key))
			}
			r.Close()
			if !errors.Is(err, io.EOF) || fmt.Sprint(got) != fmt.Sprint(keys[after/2:]) {
				t.Fatalf("after %d: %v, %v", after, got, err)
			}
		}
	}
}

func TestFormatIsPinned(t *testing.T) {
	b, buf := next(t, begun(t), "a")
	golden.Check(t, "epoch2.golden", EncodeEpoch("first"))
	entry := b.Encode(buf)
	golden.Check(t, "batch2.golden", entry)
	golden.Check(t, "clock2.golden", EncodeCorrection(1, Correction{AfterSeq: 2, ShiftMicros: 3, TimeMicros: 4}))
	entry[0]++
	if _, err := begun(t).Apply(journal.Entry{Index: 2, Term: 2, Data: entry}); err == nil ||
		!strings.Contains(err.Error(), "newer release") {
		t.Fatalf("a newer format gave %v", err)
	}
}

func TestFormat1EntriesApply(t *testing.T) {
	s := &State{World: world.New()}
	for i, name := range []string{"epoch.golden", "batch.golden"} {
		data, err := os.ReadFile(filepath.Join("testdata", name))
		must(t, err)
		_, err = s.Apply(journal.Entry{Index: uint64(i + 1), Term: 2, Data: data})
		must(t, err)
	}
	if s.Seq != 2 || s.Timeline != "first" {
		t.Fatalf("%+v", s.Position)
	}
}

func FuzzEntry(f *testing.F) {
	b, buf := next(f, begun(f), "a", "b")
	f.Add(b.Encode(buf))
	f.Add(EncodeEpoch("t"))
	f.Fuzz(func(t *testing.T, data []byte) {
		s := begun(t)
		if _, err := s.Apply(journal.Entry{Index: 2, Term: 2, Data: data}); err == nil && s.Seq != s.World.Seq() {
			t.Fatalf("the log is at seq %d and the world at %d", s.Seq, s.World.Seq())
		}
	})
}
