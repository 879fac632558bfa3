// Package datadir names the files of a data directory through which worldctl finds a running server, and defines how
// that server proves that it is the process which wrote them.
package datadir

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
)

// Default is the data directory when none is given.
const Default = "./worldd-data"

// The server writes these files at each start.
const (
	// TokenFile holds the admin token that is in effect.
	TokenFile = "admin.token"
	// URLFile holds the server's address.
	URLFile = "server.url"
	// InstanceFile holds a secret of the running process. worldctl checks it, because after a crash another program may
	// have taken the server's address.
	InstanceFile = "server.instance"
	// CertFile holds the process's own certificate for LocalName. Only a server with TLS writes it.
	CertFile = "server.crt"
)

// LocalName is the TLS server name that worldctl asks for when it connects to a data directory's server.
const LocalName = "local.worldd.invalid"

// A GET /healthz request with a challenge in ChallengeHeader is answered with the challenge's Proof in ProofHeader.
const (
	ChallengeHeader = "Worldd-Challenge"
	ProofHeader     = "Worldd-Proof"
)

// Proof returns a value which shows that a server knows the secret in InstanceFile, without revealing the secret.
func Proof(instance, challenge string) string {
	mac := hmac.New(sha256.New, []byte(instance))
	mac.Write([]byte(challenge))
	return hex.EncodeToString(mac.Sum(nil))
}
