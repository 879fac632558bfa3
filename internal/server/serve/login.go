package serve

import (
	"fmt"
	"log/slog"
	"math"

	"github.com/spf13/pflag"
	"github.com/worlddb/worldd/internal/commit/catalog"
	"github.com/worlddb/worldd/internal/server/api"
	"github.com/worlddb/worldd/internal/server/login"
	"github.com/worlddb/worldd/internal/server/metrics"
)

const (
	defaultLoginClaim = "sub"
	// defaultLoginPrefix keeps a player's id from being taken for an account that the game or a service has made.
	defaultLoginPrefix = "user-"
)

// identityProvider holds the --login-* flags, which describe the studio's identity provider. Without them, nobody logs
// in through a provider.
type identityProvider struct {
	config   login.Config
	replaces string
	verifier *login.Verifier // set by load, or nil without a provider
}

func (p *identityProvider) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&p.config.JWKS, "login-jwks", "",
		"the https:// `URL` or the file of an identity provider's public keys, which turns on POST /v1/login")
	flags.StringVar(&p.config.Issuer, "login-issuer", "", "the exact `text` of iss in its tokens")
	flags.StringSliceVar(&p.config.Audiences, "login-audience", nil,
		"the `text` that aud must have in tokens for this game; repeat it, or use commas, to take any of several")
	flags.StringVar(&p.config.Claim, "login-claim", defaultLoginClaim, "the `claim` that names a player for good")
	flags.StringVar(&p.config.Prefix, "login-prefix", defaultLoginPrefix,
		"the `text` before that name in the player's account id")
	flags.IntVar(&p.config.Rate, "login-rate", api.GuestsPerSecond,
		fmt.Sprintf("the `number` of accounts that logins make each second, after the first %d", login.NewAccountBurst))
	flags.StringVar(&p.replaces, "login-replaces", "",
		"change the world's issuer, claim or prefix on purpose; a start that is refused prints the `code`")
}

// check validates the flags, if any that describes a provider or its accounts is given.
func (p *identityProvider) check() error {
	config := p.config
	namesProvider := config.JWKS != "" || config.Issuer != "" || len(config.Audiences) > 0
	namesAccounts := config.Claim != defaultLoginClaim || config.Prefix != defaultLoginPrefix || p.replaces != ""
	if !namesProvider && !namesAccounts {
		return nil
	}
	return config.Check()
}

// accountMapping returns the flags that decide which account a player gets. They must agree with those that the world
// has stored. Without a provider the result is zero.
func (p *identityProvider) accountMapping() catalog.Login {
	if p.config.JWKS == "" {
		return catalog.Login{}
	}
	return catalog.Login{Issuer: p.config.Issuer, Claim: p.config.Claim, Prefix: p.config.Prefix, Replaces: p.replaces}
}

// load creates the verifier, if there is a provider.
func (p *identityProvider) load(log *slog.Logger) (err error) {
	if p.config.JWKS != "" {
		p.verifier, err = login.New(p.config, log)
	}
	return err
}

// attach gives the verifier to the API, and registers the metric for the age of its keys.
func (p *identityProvider) attach(server *api.Server, set *metrics.Set) {
	server.ServeLogin(p.verifier)
	set.Gauge("worldd_login_keys_age_seconds",
		"The time since the keys of --login-jwks were read. NaN without it.", p.keysAgeSeconds)
}

func (p *identityProvider) keysAgeSeconds() float64 {
	if p.verifier == nil {
		return math.NaN()
	}
	return p.verifier.KeysAge().Seconds()
}
