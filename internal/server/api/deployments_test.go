package api

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/worlddb/worldd/world"
)

// deployBody returns the body of a request to deploy a manifest, with some more fields.
func deployBody(manifest, fields string) string {
	encoded := base64.StdEncoding.EncodeToString([]byte(manifest))
	return fmt.Sprintf(`{"manifest":"w.toml","files":{"w.toml":%q,"unused":""},%s}`, encoded, fields)
}

func useDeployments(t *testing.T, spec *spec) {
	const gold = "name = \"test\"\n[currencies.gold]\n"
	r := newRig(t, nil)
	r.spec = spec
	r.expect("POST /v1/deployments", deployBody(gold+"max = 5", `"dry_run":true`), 200,
		`"outcome":"planned","current":"1"`,
		`{"what":"currency","name":"gold","action":"changed","from":"max 1000000","to":"max 5"}`)
	r.expect("POST /v1/deployments", deployBody(gold+"max = 5", `"if_current":1`), 200, `"outcome":"deployed"`)
	r.expect("POST /v1/deployments", deployBody(gold+"max = 5", `"if_current":1`), 200, `"outcome":"replayed"`)
	r.expect("POST /v1/deployments", deployBody(gold+"max = 6", `"if_current":1`), 409, "deployment_conflict")
	r.as("release", "admin").expect("POST /v1/deployments", deployBody(gold+"max = 6", `"if_current":2`), 200)
	r.expect("POST /v1/deployments/rollback", `{"if_current":"3"}`, 200, `"restores":"2"`)
	r.expect("POST /v1/deployments/rollback", `{"if_current":"4"}`, 422, "does not have the files")

	reader := r.as("reader", "read-only")
	reader.expect("GET /v1/deployments?before=4&limit=1", "", 200, `[{"number":"3"`, `"token/release"`, `"next":"3"`)
	reader.expect("GET /v1/status", "", 200, `"deployment":{"number":"4"`)
	reader.expect("POST /v1/deployments", deployBody(gold, `"dry_run":true`), 403)
	feed := reader.expect("GET /v1/events", "", 200, `"actor":"token/release","changes":[{"op":"deploy","deployment":"3"`)
	if strings.Count(feed, "\n") != 3 || strings.Contains(feed, "gold") {
		t.Errorf("the feed should name the three live deployments, and no more:\n%s", feed)
	}

	hash := r.node.Hash()
	r.expect("POST /v1/deployments", deployBody(gold+"max = 0", `"if_current":4`), 422, `"w.toml:3: `)
	r.expect("POST /v1/deployments", deployBody(`include = ["/etc/hostname"]`, `"if_current":4`), 422, "does not exist")
	r.expect("POST /v1/deployments", deployBody(gold, `"dry_run":false`), 400, "if_current")
	r.expect("POST /v1/deployments", `{"manifest":"w.toml","files":{"w.toml":"?"},"dry_run":true}`, 400, "base64")
	r.expect("POST /v1/deployments", `{"manifest":"w.toml","files":{},"dry_run":true}`, 400, "must have the manifest")
	var many strings.Builder
	for i := range world.MaxDeploymentFiles {
		fmt.Fprintf(&many, `"f%d":"",`, i)
	}
	r.expect("POST /v1/deployments", `{"files":{`+many.String()+`"w.toml":""}}`, 413)
	r.expect("POST /v1/deployments/rollback", `{"to":0,"dry_run":true}`, 400)
	if r.node.Hash() != hash {
		t.Error("a bad request has changed the world")
	}
}
