package social

import (
	"strings"
	"testing"
)

func TestNamesThatLookAlikeHaveOneSkeleton(t *testing.T) {
	groups := [][]string{
		{"Paco", "PAC0", "Расо", "РАСО", "ᏢᎪᏟO", "ꓑꓮꓚꓳ", "ᴘᴀᴄᴏ", "Ｐａｃｏ", "ραϲο", "P a\u200bco", "Pac०"},
		{"Bill", "BiII", "Bi11", "Bıll", "Bi\u0307ll", "ВІӀӀ"},
		{"Marty", "rnarty", "ΜΑᎡΤΥ"},
		{"Wren", "VVren"},
		{"Zoë", "ZOE\u0308", "Zоё"},
		{"Zoe"},
		{"Алиса", "АЛИСА"},
		{"カロ", "力口"},
	}
	seen := map[string]string{}
	for _, group := range groups {
		want := Skeleton(group[0])
		if other, isSeen := seen[want]; isSeen {
			t.Errorf("%s and %s count as alike", other, group[0])
		}
		seen[want] = group[0]
		for _, name := range group {
			if got := Skeleton(name); got != want {
				t.Errorf("%s has the skeleton %q, and %s has %q", name, got, group[0], want)
			}
		}
	}
}

// A character under two shapes would get either, by the order in which a map happens to be read.
func TestEachCharacterHasOneShape(t *testing.T) {
	for shape, characters := range lookAlikes {
		for _, r := range characters {
			if got := Skeleton(string(r)); got != shape {
				t.Errorf("%c is listed under %q, and has the skeleton %q", r, shape, got)
			}
		}
	}
}

func TestAPairOfTheLongestIDsHasAKey(t *testing.T) {
	a := strings.Repeat("a", 128)
	b := strings.Repeat("b", 128)
	if key := PairKey(a, b); len(key) > maxKeyBytes || key == PairKey(b, a) {
		t.Errorf("the key is %q", key)
	}
}

func TestATextCannotChangeTheDirectionOfWhatIsAroundIt(t *testing.T) {
	for text, want := range map[string]string{
		"a\u202bb":                   "ab",
		"a\u2067b":                   "ab",
		"a\u202cb":                   "ab",
		"a\u2069b\u2067":             "ab",
		"\u2066a\u202c":              "a",
		"\u202aa\u2068b\u202c\u2069": "ab",
		"\u2067a\nb\u2069":           "a\nb",
	} {
		if CheckText(text, 99, true) == nil || Balanced(text) != want {
			t.Errorf("%+q is accepted, or is shown as %+q", text, Balanced(text))
		}
	}
	for _, text := range []string{"שלום\u200f!", "a \u2067שלום\u202a1\u202c\u2069\n\u202bb\u202c", "👩\u200d🚀"} {
		if err := CheckText(text, 99, true); err != nil || Balanced(text) != text {
			t.Errorf("%+q gets %v, and is shown as %+q", text, err, Balanced(text))
		}
	}
}
