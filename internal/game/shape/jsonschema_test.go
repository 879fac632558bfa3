package shape

import (
	"encoding/json"
	"net/netip"
	"reflect"
	"testing"
	"time"
)

func TestJSONSchemaFollowsEncodingJSON(t *testing.T) {
	type inner struct{ Shared, Own bool }
	type node struct {
		inner
		Shared  float32
		Count   int64 `json:"count,string"`
		Skipped int   `json:"-"`
		Next    *node `json:",omitempty"`
		Raw     json.RawMessage
		At      time.Time
		Hosts   map[string][]netip.Addr
		Data    []byte
	}
	got, _ := json.Marshal(JSONSchema(reflect.TypeFor[node]())["properties"])
	const want = `{"At":{"type":"string"},"Data":{"contentEncoding":"base64","type":"string"},` +
		`"Hosts":{"additionalProperties":{"items":{"type":"string"},"type":"array"},"type":"object"},` +
		`"Next":{},"Own":{"type":"boolean"},"Raw":{},"Shared":{"type":"number"},"count":{"type":"string"}}`
	if string(got) != want {
		t.Error(string(got))
	}
}
