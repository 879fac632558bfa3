package world_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	. "github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/schema"
)

// plan plans a manifest's deployment, and runs its steps.
func (r *rig) plan(manifest Catalog) *DeploymentPlan {
	r.t.Helper()
	next, _, err := r.working.Catalog().Revise(manifest)
	must(r.t, err)
	snapshot := r.working.Snapshot().World()
	plan, err := snapshot.PlanDeployment(next, Deployment{Source: SourceAPI, Actor: "admin"})
	must(r.t, err)
	must(r.t, plan.CheckRows(snapshot))
	for step := range plan.Steps(r.working) {
		r.run(func(t *Txn) []error { return []error{step(t)} })
	}
	return plan
}

func (r *rig) switchTo(plan *DeploymentPlan) error {
	batch, err := r.working.ExecuteDeployment(plan, nil)
	r.commit(batch)
	return err
}

// withFiles returns a manifest that was read from files with these contents.
func withFiles(contents ...string) Catalog {
	manifest := testCatalog
	manifest.Files = &Files{Manifest: "file0", Data: map[string][]byte{}}
	for i, text := range contents {
		manifest.Files.Data[fmt.Sprint("file", i)] = []byte(text)
	}
	return manifest
}

func (r *rig) deployFiles(contents ...string) {
	r.t.Helper()
	must(r.t, r.switchTo(r.plan(withFiles(contents...))))
}

func TestTheFilesOfRecentDeploymentsAreKeptOnce(t *testing.T) {
	random := make([]byte, 600<<10)
	_, _ = rand.NewChaCha8([32]byte{}).Read(random)
	large := string(random)
	r := newRig(t)
	r.deployFiles("first", large, "")
	r.plan(withFiles(large[1:])) // its leader fails before the switch
	sizeBefore := len(r.journal)
	for i := range KeptDeployments {
		r.deployFiles(fmt.Sprint("later ", i), large, "")
	}
	if grown := len(r.journal) - sizeBefore; grown > len(large)/10 {
		t.Errorf("an unchanged file was stored again: the journal has grown by %d bytes", grown)
	}

	r.restart()
	files, err := r.committed.DeploymentFiles(2)
	must(t, err)
	if !reflect.DeepEqual(files, withFiles("later 0", large, "").Files) || r.committed.HasFiles(1) {
		t.Error("the world does not have the files of exactly the recent deployments")
	}
	if first, _ := r.committed.FindDeployment(1); first.Digest != withFiles("first", large, "").Files.Digest() {
		t.Errorf("the first deployment is %+v", first)
	}
	// There is a catalog, a record of each deployment, a listing and a piece for each kept one, and the large file.
	if rows := r.committed.Image().HotRows(); rows != 1+(KeptDeployments+1)+2*KeptDeployments+3 {
		t.Errorf("the world has %d rows, so it keeps pieces that nothing names", rows)
	}
}

func TestTheTimeOfADeploymentIsKeptOutsideTheHash(t *testing.T) {
	early := newRig(t)
	late := newRig(t)
	late.pass(time.Hour)
	early.deployFiles("same")
	late.deployFiles("same")
	late.restart()
	if early.committed.Hash() != late.committed.Hash() || late.committed.Deployment().AtMicros != late.now.UnixMicro() {
		t.Errorf("the worlds have %+v and %+v", early.committed.Deployment(), late.committed.Deployment())
	}
}

func namedRows(unique bool) Catalog {
	manifest := testCatalog
	manifest.Tables = []schema.Table{{Name: "guilds", Fields: []schema.Field{{Name: "name", Type: schema.Text}}}}
	if unique {
		manifest.Tables[0].Indexes = []schema.Index{{Name: "name", Fields: []string{"name"}, Unique: true}}
	}
	return manifest
}

const putGuild = `{"op":"put_row","table":"guilds","key":"k%d","value":{"name":"n%d"}}`

func TestADuplicateThatArrivesAfterTheCheckStopsTheSwitch(t *testing.T) {
	r := newRig(t)
	r.setCatalog(namedRows(false))
	r.ok(putGuild, 1, 1)
	plan := r.plan(namedRows(true))
	r.ok(putGuild, 2, 1)
	hash := r.committed.Hash()
	if err := r.switchTo(plan); !strings.Contains(fmt.Sprint(err), `"k1" and "k2"`) || r.committed.Hash() != hash {
		t.Fatalf("the switch gave %v", err)
	}
}

// Writes go on between the check and the switch, and while the index is filled. Each must be decided as if the index
// were whole.
func TestAUniqueIndexIsRightWhileItIsFilled(t *testing.T) {
	const keys, names = 30, 45
	for seed := range uint64(10) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			rng := rand.New(rand.NewPCG(seed, 0))
			r := newRig(t)
			r.setCatalog(namedRows(false))
			nameOf := map[int]int{}
			write := func(isUnique bool) {
				key := rng.IntN(keys)
				name := rng.IntN(names)
				isTaken := false
				for other, has := range nameOf {
					isTaken = isTaken || has == name && other != key
				}
				_, exists := nameOf[key]
				switch {
				case exists && rng.IntN(5) == 0:
					r.ok(`{"op":"delete_row","table":"guilds","key":"k%d"}`, key)
					delete(nameOf, key)
				case !isTaken && isUnique && rng.IntN(5) == 0: // a write that is undone
					r.refused("unknown_account", putGuild+`,{"op":"freeze","account":"nobody"}`, key, name)
				case !isTaken:
					r.ok(putGuild, key, name)
					nameOf[key] = name
				case isUnique:
					r.refused("not_unique", putGuild, key, name)
				}
			}

			for range 2 * keys {
				write(false)
			}
			plan := r.plan(namedRows(true))
			for range keys {
				write(false)
			}
			must(t, r.switchTo(plan))
			must(t, r.switchTo(r.plan(namedRows(true)))) // another deployment, before the index is whole
			for r.working.HasIndexWork() {
				for range 10 {
					write(true)
				}
				r.run(func(t *Txn) []error { return []error{t.StepIndex(2)} })
			}
			r.audit()
		})
	}
}
