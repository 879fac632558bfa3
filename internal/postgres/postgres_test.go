package postgres_test

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/worlddb/worldd/internal/postgres"
	"github.com/worlddb/worldd/internal/testing/nodetest"
	"github.com/worlddb/worldd/internal/testing/pgtest"
	"github.com/worlddb/worldd/internal/testing/torture"
)

var must = nodetest.Must

func TestNoErrorHasThePassword(t *testing.T) {
	for _, url := range []string{
		"host=127.0.0.1 password=s3cret",
		"mysql://u:s3cret@127.0.0.1:1/db",
		"postgres:/u:s3cret@127.0.0.1:1/db",
		"postgres://u:s3cret@127.0.0.1:port/db",
		"postgres://u:1/s3cret@127.0.0.1:1/db",
		"postgres://u:x@s3cret@127.0.0.1:1/db",
		"postgres://u:s3cret%zz@127.0.0.1:1/db",
		"postgres://u:s3cret x@127.0.0.1:1/db",
		"postgres://u:s3cret@127.0.0.1:1/db?sslmode=maybe",
		"postgres://u:s3cret@127.0.0.1:1/db?pool_max_conns=x",
		"postgres://127.0.0.1:1/db?password=s3cret&x",
		"postgres://127.0.0.1:1/db?password=x@s3cret",
		"postgres://u:`s3cret`@[::1/db",
		"postgres://u:s3cret?#@127.0.0.1:1/db",
		"postgres://u:s3cret@127.0.0.1:1/db",
		"postgres://127.0.0.1:1/db&password=s3cret",
		"postgres://127.0.0.1:1&password=s3cret",
		"postgres://u:s3cret",
		"postgres://127.0.0.1:1/db?password=s3cret&connect_timeout=soon",
	} {
		db, err := postgres.Open(url)
		if err == nil {
			if host := db.Config().ConnConfig.Host; host != "127.0.0.1" {
				t.Fatalf("%s has the host %s", url, host)
			}
			err = db.Ping(t.Context())
			db.Close()
		}
		if err == nil || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%s: %v", url, err)
		}
	}
}

func TestAPasswordWithAnAmpersandIsNotSentAsASetting(t *testing.T) {
	_, err := postgres.Open("postgres://127.0.0.1:1/db?password=x&s3cret=1")
	if err == nil || strings.Contains(err.Error(), "s3cret") {
		t.Fatal(err)
	}
}

func TestMigrations(t *testing.T) {
	server := pgtest.Start(t)
	proxy := server.NewProxy()
	const drop = "DROP SCHEMA IF EXISTS worldd, worldd_vault CASCADE"
	migrate := func() error {
		db := nodetest.Connect(t, proxy.URL())
		defer db.Close()
		return db.Migrate(t.Context())
	}
	expectError := func(part string) {
		t.Helper()
		if err := migrate(); err == nil || !strings.Contains(err.Error(), part) || len(err.Error()) > 300 {
			t.Fatalf("want %q, got %v", part, err)
		}
	}

	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			if err := migrate(); err != nil {
				t.Error("beside others:", err)
			}
		})
	}
	wg.Wait()
	const versions = "SELECT * FROM worldd.schema_migrations, worldd_vault.schema_migrations AS vault"
	want := server.SQL(versions)

	// A migration that is cut off at any step needs no operator.
	stride := int64(3)
	if torture.On() {
		stride = 1
	}
	for step, struck := int64(1), true; struck; step += stride {
		server.SQL(drop)
		var steps atomic.Int64
		proxy.SetFates(func([]byte) pgtest.Fate {
			if steps.Add(1) == step {
				return pgtest.LoseReply
			}
			return pgtest.Pass
		})
		_ = migrate()
		proxy.SetFates(nil)
		struck = steps.Load() >= step
		must(t, migrate())
		server.Expect(versions, want)
	}

	server.SQL("UPDATE worldd.schema_migrations SET dirty = true")
	expectError("worldctl migrate force")
	server.SQL("UPDATE worldd.schema_migrations SET dirty = false, version = 99")
	expectError("upgrade worldd")
	server.SQL(drop + "; CREATE SCHEMA worldd; CREATE TABLE worldd.ledger ()")
	expectError(`"ledger" already exists`)
	server.SQL("DROP TABLE worldd.ledger")
	must(t, migrate())

	server.SQL("CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0")
	latin := nodetest.Connect(t, strings.Replace(server.URL(), "/postgres?", "/latin?", 1))
	if err := latin.Migrate(t.Context()); !strings.Contains(fmt.Sprint(err), "ENCODING 'UTF8'") {
		t.Fatal(err)
	}
}
