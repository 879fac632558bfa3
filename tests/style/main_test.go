package main

import "testing"

func TestOnlyAStatementWithAHiddenEffectIsReported(t *testing.T) {
	for statement, want := range map[string]int{
		"if err := f(); err != nil {}":     0,
		"a, b = b, a":                      0,
		"a, b, c := f()":                   0,
		"if err = f(); err != nil {}":      1,
		"if a {} else if mu.Lock(); b {}":  1,
		"switch n++; n {}":                 1,
		"a, b, c = 1, 2, 3":                1,
		"for a, b, c := 1, 2, 3; a < b;{}": 1,
	} {
		findings, err := check("x.go", "package x\nfunc _() {\n"+statement+"\n}")
		if err != nil || len(findings) != want {
			t.Errorf("%s: got %q, %v", statement, findings, err)
		}
	}
}
