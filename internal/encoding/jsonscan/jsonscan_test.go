package jsonscan

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
)

func canonical(text string) (string, error) {
	s := New(text)
	out := s.Canonical(1 << 10)
	s.End()
	return out, s.Err()
}

var canonicalCases = map[string]string{
	` { "b" : [1.50, -0, 1E+3], "a":{"y":null,"x":true} } `: `{"a":{"x":true,"y":null},"b":[1.50,-0,1E+3]}`,
	`"\u00e9\ud83d\ude00\/\b\n\"["`:                         `"é😀/\u0008\n\"["`,
	`9007199254740993`:                                      `9007199254740993`,
	`[[],{},""]`:                                            `[[],{},""]`,
}

var refusedCases = map[string]string{
	`{"a":1,"b":2,"\u0061":3}`: `"a" is given twice`,
	`"\u0000"`:                 "NUL",
	`"\ud83d"`:                 "surrogate",
	"\"\xff\"":                 "not UTF-8",
	"\"a\nb\"":                 "control character",
	`"\x"`:                     "bad escape",
	`"abc\`:                    "closing quote",
	`1e1000`:                   "exponent",
	`[1,]`:                     "expected a JSON value at byte 3",
	`01`:                       "nothing more",
	`{"a" 1}`:                  "':'",
	strings.Repeat("[", 33) + strings.Repeat("]", 33): "nested",
	"[" + strings.Repeat("1,", 600) + "1]":            "too large",
}

func TestCanonical(t *testing.T) {
	for text, want := range canonicalCases {
		if got, err := canonical(text); got != want || err != nil {
			t.Errorf("%s gave %s, %v", text, got, err)
		}
	}
	for text, want := range refusedCases {
		if _, err := canonical(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s gave %v, want %s", text, err, want)
		}
	}
}

func TestMergePatch(t *testing.T) {
	for _, c := range [][3]string{
		{`{"a":1,"b":{"c":2,"d":3}}`, `{"a":null,"b":{"c":null,"e":[null]}}`, `{"b":{"d":3,"e":[null]}}`},
		{``, `{"a":{"b":null},"z":1.0}`, `{"a":{},"z":1.0}`},
		{`{"a":[1]}`, `{"a":{"b":1}}`, `{"a":{"b":1}}`},
	} {
		if got := MergePatch(c[0], c[1]); got != c[2] {
			t.Errorf("%s patched by %s is %s", c[0], c[1], got)
		}
	}
}

// FuzzCanonical holds the scanner to encoding/json.
func FuzzCanonical(f *testing.F) {
	for _, cases := range []map[string]string{canonicalCases, refusedCases} {
		for text := range cases {
			f.Add(text)
		}
	}
	decode := func(t *testing.T, text string) (v any) {
		d := json.NewDecoder(strings.NewReader(text))
		d.UseNumber()
		if err := d.Decode(&v); err != nil || !json.Valid([]byte(text)) {
			t.Fatalf("accepted %q: %v", text, err)
		}
		return v
	}
	f.Fuzz(func(t *testing.T, text string) {
		s := New(text)
		s.Skip()
		s.End()
		if s.Err() != nil && json.Valid([]byte(text)) && len(text) < maxSkipDepth {
			t.Fatalf("Skip refused valid JSON: %v", s.Err())
		}
		got, err := canonical(text)
		if err != nil {
			return
		}
		if again, _ := canonical(got); again != got || !reflect.DeepEqual(decode(t, got), decode(t, text)) {
			t.Fatalf("%q became %q, then %q", text, got, again)
		}
	})
}
