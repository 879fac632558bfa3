package worldd_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/worlddb/worldd"
)

// deployNicks deploys a script that declares the table nicks, and has a step that may write to it.
func (r *rig) deployNicks(fields, options, step string) {
	r.t.Helper()
	err := r.deployScript(`import { table } from "worldd/rules";`,
		fmt.Sprintf(`const nicks = table("nicks", %s, %s);`, fields, options), step)
	if err != nil {
		r.t.Fatal(err)
	}
}

// putNick writes a row, and returns the code of its refusal or "".
func (r *rig) putNick(key, nick string) (code string) {
	r.Do(func(tx *Tx) {
		err := tx.Try(func() error {
			tx.Do(worldd.PutRow{Table: "nicks", Key: key, Value: map[string]string{"nick": nick}})
			return nil
		})
		if refusal, is := errors.AsType[*worldd.Refusal](err); is {
			code = refusal.Code
		}
	})
	return code
}

func TestAnIndexGoesWithTheScriptThatDeclaredIt(t *testing.T) {
	r := newRig(t).start()
	r.deployNicks(`{ nick: "text" }`, `{ unique: { one: ["nick"] } }`, "")
	r.putNick("a", "Rex")
	if code := r.putNick("b", "Rex"); code != "not_unique" {
		t.Errorf("with the index, a second row gave %q", code)
	}
	r.deployNicks(`{ nick: "text" }`, `{}`, "")
	if code := r.putNick("b", "Rex"); code != "" {
		t.Errorf("without the index, a second row gave %q", code)
	}
}

func TestAScriptsTableAndFieldsAreRetiredAndComeBackWithTheirData(t *testing.T) {
	const wide = `{ nick: "text", gold: "int" }`
	r := newRig(t).start()
	r.Join("ann")
	r.deployNicks(wide, `{}`, `onDeploy("seed", (tx) => nicks.put(tx, "a", { nick: "Rex", gold: 7n }));`)
	r.deployNicks(`{ nick: "text" }`, `{}`, `onDeploy("rename", (tx) => nicks.put(tx, "a", { nick: "Max" }));`)
	r.deployLive(manifest)
	if code := r.putNick("b", "Rex"); code != "unknown_table" {
		t.Errorf("a write to the retired table gave %q", code)
	}
	r.Crash()
	r.deployNicks(wide, `{}`, `onDeploy("pay", (tx) => {
		tx.do({ op: "mint", to: "ann", currency: "gold", amount: nicks.get(tx, "a").gold });
	});`)
	r.expectGold("ann", 7)
}

func TestAScriptCannotDeclareATableOfTheManifest(t *testing.T) {
	r := newRig(t).start()
	files := manifestFile(`rules = "main.ts"` + manifest + "[tables.nicks]\nfields = {nick = \"text\"}")
	const script = `import { table } from "worldd/rules"; table("nicks", { nick: "text" });`
	files["main.ts"] = &fstest.MapFile{Data: []byte(script)}
	if err := r.DeployFiles(files); !strings.Contains(fmt.Sprint(err), "useTable") {
		t.Errorf("got %v", err)
	}
}

func TestAScriptsTableThatDoesNotFitIsBlamedOnItsLine(t *testing.T) {
	r := newRig(t).start()
	r.deployNicks(`{ nick: "text" }`, `{}`, "")
	r.putNick("a", "Rex")
	r.putNick("b", "Rex")
	for _, bad := range []string{`{ nick: "int" }`, `{ nick: "text" }, { unique: { one: ["nick"] } }`} {
		err := r.deployScript(`import { table } from "worldd/rules";`, `table("nicks", `+bad+`);`)
		if !strings.HasPrefix(fmt.Sprint(err), "main.ts:3: ") {
			t.Errorf("%s gave: %v", bad, err)
		}
	}
}
