package document

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
)

func TestAWriteNeverLosesAnUnknownMemberOfAListsElement(t *testing.T) {
	type quest struct {
		Name string `json:"name"`
		Step int    `json:"step,omitempty"`
	}
	const stored = `[{"name":"a","note":"keep","step":1},{"name":"b","step":0}]`
	for want, value := range map[string][]quest{
		`would lose its member "note"`:                                {{"a", 2}, {"b", 0}},
		`[{"name":"b","step":5},{"name":"a","note":"keep","step":1}]`: {{"b", 5}, {"a", 1}},
		`[{"name":"b","step":0}]`:                                     {{"b", 0}},
	} {
		text, err := NewType(reflect.TypeOf(value)).Write([]byte(stored), &value)
		if got := fmt.Sprint(string(text), err); !strings.Contains(got, want) {
			t.Errorf("%v: got %s, want %s", value, got, want)
		}
	}
}
