package serve

import (
	"cmp"
	"crypto/tls"
	"errors"
	"log/slog"
	"math"
	"net"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"github.com/worlddb/worldd/internal/server/metrics"
	"github.com/worlddb/worldd/internal/server/tlscert"
	"github.com/worlddb/worldd/internal/system/datadir"
	"github.com/worlddb/worldd/internal/system/disk"
)

// https is the TLS of the --http listener. Without its flags, it leaves everything plain.
type https struct {
	cert, key string
	keeper    *tlscert.Keeper
	log       *slog.Logger
}

func (h *https) addFlags(f *pflag.FlagSet) {
	f.StringVar(&h.cert, "tls-cert", "", "a PEM `file` with the certificate of --http, and its chain; read again when it is renewed")
	f.StringVar(&h.key, "tls-key", "", "a PEM `file` with the certificate's private key")
}

func (h *https) check() error {
	if (h.cert == "") != (h.key == "") {
		return errors.New("give both --tls-cert and --tls-key; they may name the same file")
	}
	return nil
}

func (h *https) load(log *slog.Logger) (err error) {
	h.log = log
	if h.cert != "" {
		h.keeper, err = tlscert.Load(h.cert, h.key, log)
	}
	return err
}

// secure returns the listener to serve, and leaves in the data directory what worldctl verifies it by.
func (h *https) secure(plain net.Listener, data string, m *metrics.Set) (net.Listener, error) {
	m.Gauge("worldd_certificate_expiry_timestamp_seconds", "When the certificate of --tls-cert expires. NaN without one.", func() float64 {
		if h.keeper == nil {
			return math.NaN()
		}
		return float64(h.keeper.Leaf().NotAfter.Unix())
	})
	if h.keeper == nil {
		return plain, nil
	}
	return tls.NewListener(plain, h.keeper.Config()), disk.Replace(disk.OS{}, filepath.Join(data, datadir.CertFile), h.keeper.LocalPEM)
}

// scheme makes https of http and wss of ws, in a URL of the listener.
func (h *https) scheme(plain string) string {
	if h.keeper == nil {
		return plain
	}
	return strings.Replace(plain, "://", "s://", 1)
}

// link is scheme for a URL that browsers get. Its host is the advertised one, or else one that the certificate is for.
func (h *https) link(plain, advertise string) string {
	u, err := url.Parse(h.scheme(plain))
	if err != nil || h.keeper == nil || u.Hostname() == "" {
		return h.scheme(plain)
	}
	advertised, _, _ := splitAdvertised(advertise)
	host := cmp.Or(advertised, u.Hostname())
	leaf := h.keeper.Leaf()
	if leaf.VerifyHostname(host) != nil {
		if i := slices.IndexFunc(leaf.DNSNames, func(name string) bool { return !strings.Contains(name, "*") }); i >= 0 && advertised == "" {
			host = leaf.DNSNames[i]
		} else {
			h.log.Warn("the certificate is not for this host, so browsers will refuse it; give --advertise", "scheme", u.Scheme, "host", host, "names", leaf.DNSNames)
		}
	}
	u.Host = net.JoinHostPort(host, u.Port())
	return u.String()
}
