package contract

import (
	"encoding/json"
	"os"
	"slices"
	"testing"
)

func TestTheVectorsOfWhatFits(t *testing.T) {
	var vectors []struct {
		About, Client string
		Built, Server json.RawMessage
		Misfits       []Misfit
	}
	text, err := os.ReadFile("../../../sdk/fits.json")
	if err == nil {
		err = json.Unmarshal(text, &vectors)
	}
	if err != nil || len(vectors) == 0 {
		t.Fatal("there are no vectors:", err)
	}
	uses := map[string]func(*Named) bool{"player": (*Named).ForPlayers, "service": (*Named).ForServices}
	for _, v := range vectors {
		built, builtErr := ParseTypes(v.Built)
		server, serverErr := ParseTypes(v.Server)
		if builtErr != nil || serverErr != nil {
			t.Fatal(v.About, builtErr, serverErr)
		}
		if got := built.Misfits(server, uses[v.Client]); !slices.Equal(got, v.Misfits) {
			t.Errorf("%s: got %v, and want %v", v.About, got, v.Misfits)
		}
	}
}

func TestAnIncompleteSchemaIsRefused(t *testing.T) {
	for _, text := range []string{
		`{"commands":[null]}`,
		`{"queries":[{"name":"a","args":{}}]}`,
		`{"notices":[{"name":"a","shape":{"kind":"list"}}]}`,
		`{"tables":[{"name":"a"}]}`,
	} {
		if _, err := ParseTypes([]byte(text)); err == nil {
			t.Error("it takes", text)
		}
	}
}
