package vote

import (
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/internal/testing/golden"
	"github.com/worlddb/worldd/internal/testing/simdisk"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestVoteIsStoredWholeOrNotAtAll(t *testing.T) {
	d := simdisk.New()
	rng := rand.New(rand.NewPCG(1, 1))
	must(t, Create(d, "/"))
	v, err := Open(d, "/", nil)
	must(t, err)
	vote := func(term uint64, candidate string) {
		must(
			t,
			errors.Join(
				v.SetUint64([]byte("CurrentTerm"), term),
				v.SetUint64([]byte("LastVoteTerm"), term),
				v.Set([]byte("LastVoteCand"), []byte(candidate)),
			),
		)
	}
	vote(2, "a")
	d.SetHook(func(op, _ string) error {
		after, err := Open(d.Crash(rng), "/", nil)
		if got := after.stored; err != nil || got.VoteTerm == 3 != (got.Candidate == "b") {
			t.Errorf("power lost before %s: %+v, %v", op, got, err)
		}
		return nil
	})
	vote(3, "b")
	stored, err := disk.ReadFile(d, "/vote")
	must(t, err)
	golden.Check(t, "vote2.golden", stored)
}
