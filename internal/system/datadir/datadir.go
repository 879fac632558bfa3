// Package datadir names the files through which worldctl finds a running server.
package datadir

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
)

// Default is the data directory when none is given.
const Default = "./worldd-data"

// The server writes these at each start.
const (
	TokenFile = "admin.token"
	URLFile   = "server.url"
	// InstanceFile has the process's secret, since after a crash another program may take its address.
	InstanceFile = "server.instance"
	// CertFile is written only by a server with TLS. It is that process's own certificate for LocalName.
	CertFile = "server.crt"
)

// LocalName is the name that worldctl asks a data directory's server for, by TLS.
const LocalName = "local.worldd.invalid"

// GET /healthz answers a challenge with its Proof.
const (
	ChallengeHeader = "Worldd-Challenge"
	ProofHeader     = "Worldd-Proof"
)

// Proof shows that a server knows what InstanceFile has, and does not give that away.
func Proof(instance, challenge string) string {
	mac := hmac.New(sha256.New, []byte(instance))
	mac.Write([]byte(challenge))
	return hex.EncodeToString(mac.Sum(nil))
}
