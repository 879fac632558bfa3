package node_test

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/worlddb/worldd/internal/testing/nodetest"
	"github.com/worlddb/worldd/internal/testing/simdisk"
	"github.com/worlddb/worldd/snapshot"
)

func TestQuietWorldFinishesDeletingItsForgottenKeys(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		config := nodetest.Config(simdisk.New())
		config.Starter.KeyDays = 1
		n := nodetest.Start(t, config)
		n.Do("set-up", setUp)
		n.Do(fmt.Sprintf("dk1_%010d_0123456789abcdef", time.Now().Unix()), grant)
		n.MustCheckpoint()
		newest := func() *snapshot.Checkpoint {
			all, err := n.Dir.Checkpoints.List()
			must(t, err)
			return all[0]
		}
		if f := newest().Forgetting; f.DatedRows != 1 {
			t.Fatalf("before: %+v", f)
		}
		time.Sleep(50 * time.Hour)
		if f := newest().Forgetting; f.DatedRows > 0 || f.IsUnfinished() {
			t.Fatalf("after: %+v", f)
		}
	})
}
