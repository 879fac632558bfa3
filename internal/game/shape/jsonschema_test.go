package shape

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"reflect"
	"testing"
	"time"
)

type (
	digits int64
	cents  int64
)

func (d digits) MarshalJSON() ([]byte, error) { return fmt.Appendf(nil, `"%d"`, d), nil }
func (c cents) MarshalJSON() ([]byte, error)  { return fmt.Appendf(nil, `"%g"`, float64(c)/100), nil }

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
		ID      digits
		Price   cents
		Level   *uint8 `json:",omitzero"`
	}
	got, _ := json.Marshal(JSONSchema(reflect.TypeFor[node]())["properties"])
	const want = `{"At":{"format":"date-time","type":"string"},` +
		`"Data":{"contentEncoding":"base64","format":"byte","type":"string"},` +
		`"Hosts":{"additionalProperties":{"items":{"type":"string"},"type":"array"},"type":"object"},` +
		`"ID":{"format":"int64","type":"string"},` +
		`"Level":{"format":"uint8","nullable":true,"optional":true,"type":"integer"},` +
		`"Next":{"optional":true},"Own":{"type":"boolean"},"Price":{"type":"string"},"Raw":{},` +
		`"Shared":{"type":"number"},"count":{"format":"int64","type":"string"}}`
	if string(got) != want {
		t.Error(string(got))
	}
}
