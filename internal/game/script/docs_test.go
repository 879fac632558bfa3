package script_test

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"testing"
	"testing/fstest"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/internal/game/manifest"
	"github.com/worlddb/worldd/internal/game/script"
	"github.com/worlddb/worldd/kit/scripting"
	"github.com/worlddb/worldd/kit/shop"
)

// manualProject has each example of the manuals in a file of its own.
func manualProject(t *testing.T) fstest.MapFS {
	files := project("", manifest.File, testManifest+"game.scripting.deeds = ['fish']")
	main := files["rules/main.ts"]
	main.Data = nil
	for _, page := range []string{"rules.md", "kit/scripting.md"} {
		text, err := os.ReadFile("../../../docs/" + page)
		if err != nil {
			t.Fatal(err)
		}
		for _, block := range regexp.MustCompile("(?s)```ts\n(.*?)```").FindAllSubmatch(text, -1) {
			name := fmt.Sprint("example", len(files))
			files["rules/"+name+".ts"] = &fstest.MapFile{Data: block[1]}
			main.Data = fmt.Appendf(main.Data, "import './%s';\n", name)
		}
	}
	return files
}

func TestTheManualsExamplesWork(t *testing.T) {
	game := worldd.NewGameFS(manualProject(t))
	shop.Add(game)
	scripting.Add(game, nil, nil)
	r := start(t, game)
	r.expect("claim", `{"amount": 3}`, `{"paid":"3"}`)
	r.expect("tip", `{}`, "you have only 3")
	r.expect("fish", `{}`, "null")
	r.expect("pick", `{"crop": 1}`, "no_crop")
	r.Advance(10 * time.Second)
	r.expect("pick", `{"crop": 1}`, `{"crops":"1"}`)
	r.Skip(5 * 24 * time.Hour)
	r.expect("shop.buy", `{}`, "closed on Sundays")
}

func TestTheManualsExamplesHaveTheRightTypes(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs Node")
	}
	files := manualProject(t)
	files["rules/worldd.d.ts"] = &fstest.MapFile{Data: []byte(script.Types)}
	files["rules/wrong.ts"] = &fstest.MapFile{Data: []byte(`import { command, table } from "worldd/rules";
// @ts-expect-error An int is no number.
command("a", { n: "int" }, (_, { n }) => n + 1);
// @ts-expect-error The result has another type.
command("b", {}, () => ({ n: "1" }), { result: { n: "int" } });
// @ts-expect-error The table has no such field.
command("c", {}, (tx) => table("t", { n: "int" }).put(tx, "k", { m: 1 }));
// @ts-expect-error A mint needs an amount.
command("d", {}, (tx) => tx.do({ op: "mint", to: "a", currency: "gold" }));`)}
	files["tsconfig.json"] = &fstest.MapFile{Data: []byte(`{"compilerOptions": {"strict": true, "noEmit": true,
"target": "es2022", "lib": ["es2022"], "module": "preserve", "types": []}}`)}
	dir := t.TempDir()
	if err := os.CopyFS(dir, files); err != nil {
		t.Fatal(err)
	}
	output, err := exec.Command("../../../sdk/typescript/node_modules/.bin/tsc", "-p", dir).CombinedOutput()
	if err != nil {
		t.Fatalf("tsc, which make test installs: %v\n%s", err, output)
	}
}
