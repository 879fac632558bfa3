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

// httpsOptions holds the --tls-* flags, which put TLS on the --http listener. Without them, its methods leave the
// listener and its URLs as they are.
type httpsOptions struct {
	certPath, keyPath string

	// These are set by load.
	keeper *tlscert.Keeper // nil without TLS
	log    *slog.Logger
}

func (h *httpsOptions) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&h.certPath, "tls-cert", "",
		"a PEM `file` with the certificate of --http, and its chain; read again when it is renewed")
	flags.StringVar(&h.keyPath, "tls-key", "", "a PEM `file` with the certificate's private key")
}

func (h *httpsOptions) check() error {
	if (h.certPath == "") != (h.keyPath == "") {
		return errors.New("give both --tls-cert and --tls-key; they may name the same file")
	}
	return nil
}

// load reads the certificate, if there is one.
func (h *httpsOptions) load(log *slog.Logger) (err error) {
	h.log = log
	if h.certPath != "" {
		h.keeper, err = tlscert.Load(h.certPath, h.keyPath, log)
	}
	return err
}

// wrap returns the listener to serve, and registers the metric for the certificate's expiry. With TLS, it also writes
// into the data directory the certificate by which worldctl verifies the server.
func (h *httpsOptions) wrap(plain net.Listener, dataDir string, set *metrics.Set) (net.Listener, error) {
	set.Gauge("worldd_certificate_expiry_timestamp_seconds",
		"When the certificate of --tls-cert expires. NaN without one.", h.expirySeconds)
	if h.keeper == nil {
		return plain, nil
	}
	if err := disk.Replace(disk.OS{}, filepath.Join(dataDir, datadir.CertFile), h.keeper.LocalPEM); err != nil {
		return nil, err
	}
	return tls.NewListener(plain, h.keeper.Config()), nil
}

func (h *httpsOptions) expirySeconds() float64 {
	if h.keeper == nil {
		return math.NaN()
	}
	return float64(h.keeper.Leaf().NotAfter.Unix())
}

// withScheme changes a URL of the listener from http to https, or from ws to wss, if the listener has TLS.
func (h *httpsOptions) withScheme(plainURL string) string {
	if h.keeper == nil {
		return plainURL
	}
	return strings.Replace(plainURL, "://", "s://", 1)
}

// browserURL is withScheme for a URL that browsers get, whose host must match the certificate. With TLS, the host
// becomes the advertised one, or else one that the certificate is for. It logs a warning if the host does not match.
func (h *httpsOptions) browserURL(plainURL, advertise string) string {
	link, err := url.Parse(h.withScheme(plainURL))
	if err != nil || h.keeper == nil || link.Hostname() == "" {
		return h.withScheme(plainURL)
	}
	advertised, _, _ := splitAdvertised(advertise)
	host := cmp.Or(advertised, link.Hostname())
	leaf := h.keeper.Leaf()
	if leaf.VerifyHostname(host) != nil {
		exact := slices.IndexFunc(leaf.DNSNames, func(name string) bool { return !strings.Contains(name, "*") })
		if exact >= 0 && advertised == "" {
			host = leaf.DNSNames[exact]
		} else {
			h.log.Warn("the certificate is not for this host, so browsers will refuse it; give --advertise",
				"scheme", link.Scheme, "host", host, "names", leaf.DNSNames)
		}
	}
	link.Host = net.JoinHostPort(host, link.Port())
	return link.String()
}
