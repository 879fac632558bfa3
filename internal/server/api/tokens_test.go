package api

import (
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/worlddb/worldd/internal/commit/node"
	"github.com/worlddb/worldd/internal/commit/ticker"
	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/internal/testing/nodetest"
	"github.com/worlddb/worldd/internal/testing/simdisk"
	"github.com/worlddb/worldd/recovery"
)

func rigAt(t *testing.T, d disk.FS, dir string) *rig {
	return newRig(t, func(c *node.Config) {
		c.FS = d
		c.Dir = dir
	})
}

// restore stops the rig's node, and serves what a recovery makes of it.
func (r *rig) restore(d disk.FS, from string, req recovery.Request, suspended ...string) *rig {
	r.t.Helper()
	must(r.t, r.node.Close())
	report, err := recovery.Recover(recovery.Options{FS: d, Dir: from}, req)
	must(r.t, err)
	if !slices.Equal(report.SuspendedTokens, suspended) {
		r.t.Errorf("the report suspends %q, want %q", report.SuspendedTokens, suspended)
	}
	return rigAt(r.t, d, req.Into)
}

func (r *rig) holding(token string) *rig {
	holder := *r
	holder.token = token
	return &holder
}

func TestRestoreSuspendsTokensUntilAnAdminConfirmsThem(t *testing.T) {
	d := simdisk.New()
	r := rigAt(t, d, nodetest.Dir)
	r.node.Do("set-up", setUp)
	leaked := r.as("leaked", "admin").token
	shop := r.as("shop", "service").token
	r.node.MustBackUp(d, "/backup")
	r.expect("POST /v1/tokens/revoke", `{"name":"leaked"}`, 200)

	r = r.restore(d, nodetest.Dir, recovery.Request{Backup: "/backup", Into: "/restored"}, "leaked", "shop")
	r.holding(leaked).
		expect("POST /v1/tx", tx("k", mint), 401, "the token leaked is suspended", `worldctl token confirm \"leaked\"`)
	r.holding(leaked).expect("POST /v1/tokens/confirm", `{"name":"leaked"}`, 401)
	r.holding(shop).expect("GET /v1/accounts/alice?stale=true", "", 401, "suspended")
	r.holding(shop+"x").expect("GET /v1/status", "", 401, "is not this server's")
	r.expect("GET /v1/tokens", "", 200, `"suspended":true},{"name":"shop"`)
	r.expect("POST /v1/tokens/confirm", `{"name":"shpo"}`, 404)
	r.expect("POST /v1/tokens/confirm", `{"name":"shop"}`, 200)
	fresh := r.as("fresh", "service").token
	expectOnlyLeakedSuspended := func() {
		t.Helper()
		r.holding(shop).expect("POST /v1/tx", tx("k", mint), 200)
		r.holding(fresh).expect("GET /v1/status", "", 200)
		r.holding(leaked).expect("GET /v1/status", "", 401, "suspended")
	}
	expectOnlyLeakedSuspended()

	r.node.MustCheckpoint()
	must(t, r.node.Close())
	r = rigAt(t, d, "/restored")
	expectOnlyLeakedSuspended()

	// A confirmation does not outlast the next restore, even one of a whole directory.
	r = r.restore(d, "/restored", recovery.Request{Into: "/copy"}, "leaked", "shop", "fresh")
	r.holding(shop).expect("GET /v1/status", "", 401, "suspended")
}

func TestRevocationThatARestoreHasSeenIsApplied(t *testing.T) {
	d := simdisk.New()
	r := rigAt(t, d, nodetest.Dir)
	leaked := r.as("leaked", "admin").token
	r.as("shop", "service")
	point := r.node.Seq()
	r.expect("POST /v1/tokens/revoke", `{"name":"leaked"}`, 200)
	r.as("leaked", "admin")

	r = r.restore(d, nodetest.Dir, recovery.Request{UntilSeq: &point, Into: "/restored"}, "shop")
	r.expect("POST /v1/tokens/confirm", `{"name":"leaked"}`, 404)
	r.holding(leaked).expect("GET /v1/status", "", 401)
}

func TestTokenExpires(t *testing.T) {
	var micros atomic.Int64
	micros.Store(time.Now().UnixMicro())
	now := func() time.Time { return time.UnixMicro(micros.Load()) }
	r := newRig(t, func(c *node.Config) { c.Stepper = &ticker.Stepper{Now: now} })
	create := func(name string, seconds any, status int, part string) string {
		return r.expect("POST /v1/tokens", fmt.Sprintf(`{"name":%q,"role":"service","expires_in":%v}`, name, seconds), status,
			part)
	}
	type made struct {
		Token     string
		ExpiresAt time.Time `json:"expires_at"`
	}
	brief := decode[made](t, create("brief", 1, 200, "expires_at"))
	long := decode[made](t, create("long", 3600, 200, "expires_at"))
	for _, bad := range []any{0, -1, 1.5, `"soon"`, int64(maxTokenLife/time.Second) + 1} {
		create("bad", bad, 400, "expires_in")
	}
	r.holding(brief.Token).expect("GET /v1/status", "", 200)
	micros.Store(brief.ExpiresAt.UnixMicro())
	r.holding(brief.Token).expect("GET /v1/status", "", 401, "the token brief expired at")
	r.holding(long.Token).expect("GET /v1/status", "", 200)
	r.expect("POST /v1/tokens/confirm", `{"name":"brief"}`, 400, "cannot be confirmed")
	r.holding(brief.Token).expect("GET /v1/status", "", 401, "expired")
	r.expect("GET /v1/tokens", "", 200, `"expired":true},{"name":"long"`)
	r.expect("POST /v1/tokens/revoke", `{"name":"brief"}`, 200)
	r.as("brief", "service").expect("GET /v1/status", "", 200)
}

func TestOnlyAnAdminSubmitsALineOfAList(t *testing.T) {
	const line = `{"key":"support:k","exact":true,"ops":[{"op":"freeze","account":"alice"}]}`
	r := newRig(t, nil)
	r.node.Do("set-up", setUp)
	r.as("shop", "service").expect("POST /v1/tx", line, 403, "a line of a restore's list")
	r.as("desk", "support").expect("POST /v1/tx", line, 403, "a line of a restore's list")
	r.as("operator", "admin").expect("POST /v1/tx", line, 200)
}
