package tests

import (
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"
	"testing"

	"github.com/worlddb/worldd/internal/testing/harness"
	"github.com/worlddb/worldd/internal/testing/logintest"
)

// startProvider returns an identity provider's key, and the flags of a server that trusts it.
func startProvider(t *testing.T) (logintest.Key, []string) {
	key := logintest.NewKey(t, "1")
	provider := new(logintest.Provider)
	provider.Publish(key)
	keys := httptest.NewServer(provider)
	t.Cleanup(keys.Close)
	return key, []string{
		"--login-jwks", keys.URL,
		"--login-issuer", logintest.Issuer,
		"--login-audience", logintest.Audience,
	}
}

// refusedIdentity checks that a start with other login flags is refused, and returns the remedy that the refusal names.
func refusedIdentity(t *testing.T, s *harness.Server, flags ...string) []string {
	t.Helper()
	refusedStart(t, &harness.Node{Server: s}, "this world's players log in with --login-issuer", flags...)
	remedies := regexp.MustCompile(`(--login-replaces) (\w+)`).FindAllStringSubmatch(s.Log(), -1)
	return remedies[len(remedies)-1][1:]
}

func TestEachAudienceIsTaken(t *testing.T) {
	t.Parallel()
	key, flags := startProvider(t)
	s := newServer(t, "data", flags...)
	must(t, s.Start("--login-audience", `game.web,game.tv,"a,b"`))
	for _, audience := range []string{logintest.Audience, "game.web", "game.tv", "a,b"} {
		mentions(t, postLogin(t, s, key.Token(logintest.Claims{"aud": audience})).Account, "user-alice")
	}
	mentions(t, postLogin(t, s, key.Token(logintest.Claims{"aud": nil})).Error.Message, "send the ID token")
}

func TestTheWorldRemembersWhoseSubjectsItsAccountsAre(t *testing.T) {
	t.Parallel()
	key, flags := startProvider(t)
	// Release 1 stored no identity, so its world adopts the one that it is next started with.
	s := newServer(t, "data", flags...)
	offlineHash(t, "recover", "--from", "backup", "--backup", "testdata/releases/1/world.backup", "--into", s.Dir)
	must(t, s.Start())
	mentions(t, postLogin(t, s, key.Token(nil)).Account, "user-alice")
	backup := filepath.Join(t.TempDir(), "world.backup")
	_, err := binaries.Ctl("backup", "--to", backup, "--data", s.Dir)
	must(t, err)
	must(t, s.End(syscall.SIGTERM))
	refusedIdentity(t, s, "--login-issuer", "https://other.example/")
	refusedIdentity(t, s, "--login-claim", "email")
	remedy := refusedIdentity(t, s, "--login-prefix", "p-")

	restored := newServer(t, "restored")
	offlineHash(t, "recover", "--from", "backup", "--backup", backup, "--into", restored.Dir)
	must(t, restored.Start()) // a start without a provider forgets nothing
	must(t, restored.End(syscall.SIGTERM))
	refusedIdentity(t, restored, append(flags, "--login-prefix", "p-")...)

	must(t, s.Start(append(remedy, "--login-prefix", "p-")...))
	mentions(t, postLogin(t, s, key.Token(nil)).Account, "p-alice")
	must(t, s.End(syscall.SIGTERM))
	must(t, s.Start("--login-prefix", "p-"))
	must(t, s.End(syscall.SIGTERM))
	refusedIdentity(t, s, remedy...) // the code has been used up
}

func TestAClusterChangesItsIdentityOnlyOnPurpose(t *testing.T) {
	t.Parallel()
	key, flags := startProvider(t)
	c := newCluster(t, binaries, "a", "b", "c")
	c.SetPeers(flags...)
	must(t, c.Start())
	old := c.leader()
	changed := c.followers()[0]
	mentions(t, postLogin(t, changed.Server, key.Token(nil)).Account, "user-alice")
	c.ctl(changed, "checkpoint")
	must(t, changed.End(syscall.SIGTERM))
	newFlags := []string{"--login-prefix", "p-"}
	must(t, changed.Start(slices.Concat(newFlags, refusedIdentity(t, changed.Server, newFlags...))...))
	mentions(t, postLogin(t, changed.Server, key.Token(nil)).Error.Code, "unavailable")
	c.ctl(changed, "status", "login_mismatch", "worldctl cluster transfer")

	c.ctl(changed, "cluster transfer "+changed.Name)
	must(t, harness.Await("the new identity", func() bool {
		return postLogin(t, changed.Server, key.Token(nil)).Account == "p-alice"
	}))
	mentions(t, postLogin(t, old.Server, key.Token(nil)).Error.Code, "unavailable")

	// A leader with the old flags neither stops nor changes the identity back.
	c.ctl(old, "cluster transfer "+old.Name)
	must(t, harness.Await("a login", func() bool {
		return postLogin(t, changed.Server, key.Token(nil)).Account == "p-alice"
	}))
	mentions(t, postLogin(t, old.Server, key.Token(nil)).Error.Code, "unavailable")
	c.ctl(old, "status", "login_mismatch", "Correct the flags")
}
