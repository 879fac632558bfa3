package tests

import (
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestQueryScripts runs its transcripts with the game of tests/meadow as worldd.
func TestQueryScripts(t *testing.T) {
	game, err := withServer("ctl-query", "", "./meadow")
	must(t, err)
	params := scripts("testdata/query")
	setUp := params.Setup
	params.Setup = func(env *testscript.Env) error {
		err := setUp(env)
		env.Setenv("PATH", string(game)+string(os.PathListSeparator)+env.Getenv("PATH"))
		return err
	}
	testscript.Run(t, params)
}
