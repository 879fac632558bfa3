package disk

import (
	"bytes"
	"strings"
	"testing"
)

func TestSealedFileRefusesEveryFlippedBit(t *testing.T) {
	sealed := Seal(map[string]int{"term": 7})
	var got map[string]int
	if err := Unseal("vote", sealed, &got); err != nil || got["term"] != 7 {
		t.Fatal(got, err)
	}
	for bit := range 8 * len(sealed) {
		flipped := bytes.Clone(sealed)
		flipped[bit/8] ^= 1 << (bit % 8)
		if err := Unseal("vote", flipped, &got); err == nil || !strings.Contains(err.Error(), "vote") {
			t.Errorf("bit %d: %v", bit, err)
		}
	}
}

func FuzzUnseal(f *testing.F) {
	f.Add(Seal(map[string]int{"term": 7}))
	f.Fuzz(func(t *testing.T, data []byte) {
		var v any
		if err := Unseal("file", data, &v); err != nil && !strings.HasPrefix(err.Error(), "file ") {
			t.Fatalf("the error does not name the file: %v", err)
		}
	})
}
