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
	// defaultLoginPrefix keeps a subject from being taken for an account that the game or a service has made.
	defaultLoginPrefix = "user-"
)

// provider is the studio's identity provider. Without its flags, nobody logs in through one.
type provider struct {
	config   login.Config
	replaces string
	verifier *login.Verifier
}

func (p *provider) addFlags(f *pflag.FlagSet) {
	f.StringVar(&p.config.JWKS, "login-jwks", "", "the https:// `URL` or the file of an identity provider's public keys, which turns on POST /v1/login")
	f.StringVar(&p.config.Issuer, "login-issuer", "", "the exact `text` of iss in its tokens")
	f.StringSliceVar(&p.config.Audiences, "login-audience", nil, "the `text` that aud must have in tokens for this game; repeat it, or use commas, to take any of several")
	f.StringVar(&p.config.Claim, "login-claim", defaultLoginClaim, "the `claim` that names a player for good")
	f.StringVar(&p.config.Prefix, "login-prefix", defaultLoginPrefix, "the `text` before that name in the player's account id")
	f.IntVar(&p.config.Rate, "login-rate", api.GuestsPerSecond, fmt.Sprintf("the `number` of accounts that logins make each second, after the first %d", login.NewAccountBurst))
	f.StringVar(&p.replaces, "login-replaces", "", "change the world's issuer, claim or prefix on purpose; a start that is refused prints the `code`")
}

func (p *provider) check() error {
	c := p.config
	namesProvider := c.JWKS != "" || c.Issuer != "" || len(c.Audiences) > 0
	namesAccounts := c.Claim != defaultLoginClaim || c.Prefix != defaultLoginPrefix || p.replaces != ""
	if !namesProvider && !namesAccounts {
		return nil
	}
	return c.Check()
}

// identity returns what the world must agree with. It is zero without a provider.
func (p *provider) identity() catalog.Login {
	if p.config.JWKS == "" {
		return catalog.Login{}
	}
	return catalog.Login{Issuer: p.config.Issuer, Claim: p.config.Claim, Prefix: p.config.Prefix, Replaces: p.replaces}
}

func (p *provider) load(log *slog.Logger) (err error) {
	if p.config.JWKS != "" {
		p.verifier, err = login.New(p.config, log)
	}
	return err
}

func (p *provider) attach(handler *api.Server, m *metrics.Set) {
	handler.ServeLogin(p.verifier)
	m.Gauge("worldd_login_keys_age_seconds", "The time since the keys of --login-jwks were read. NaN without it.", func() float64 {
		if p.verifier == nil {
			return math.NaN()
		}
		return p.verifier.Age().Seconds()
	})
}
