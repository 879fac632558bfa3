package serve

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/worlddb/worldd/internal/commit/cluster"
	"github.com/worlddb/worldd/internal/commit/node"
	"github.com/worlddb/worldd/internal/ctl/cli"
	"github.com/worlddb/worldd/internal/system/disk"
)

const (
	// ownKeyFile is the file in the data directory that holds the cluster key of a node that was given none.
	ownKeyFile  = "cluster.key"
	maxKeyBytes = 1 << 20
)

func adminTokenFromEnv() string { return strings.TrimSpace(os.Getenv("WORLDD_ADMIN_TOKEN")) }

// adminToken returns the token in the environment, or else the token that is derived from the cluster key.
func adminToken(key cluster.Key) string { return cmp.Or(adminTokenFromEnv(), key.AdminToken()) }

func readKey(path string) (cluster.Key, error) {
	content, err := cli.ReadFile(path, maxKeyBytes)
	if err != nil {
		return cluster.Key{}, fmt.Errorf("read the cluster key: %w", err)
	}
	key, err := cluster.ParseKey(content)
	if err != nil {
		return key, fmt.Errorf("%s: %w", path, err)
	}
	return key, nil
}

// clusterKey returns the key of --cluster-key. Without that flag, the node makes a key of its own at its first start,
// and its scrub keeps the file intact.
func (o *options) clusterKey(n *node.Node) (cluster.Key, error) {
	if o.clusterKeyPath != "" {
		return o.cluster.Key, nil
	}
	own := ownKey{dataDir: o.dataDir}
	if _, err := os.Stat(own.path()); errors.Is(err, fs.ErrNotExist) {
		secret := rand.Text() + rand.Text() + "\n"
		if err := disk.Replace(disk.OS{}, own.path(), []byte(secret)); err != nil {
			return cluster.Key{}, err
		}
	}
	if err := n.Storage.AlsoScrub(own.repair); err != nil && !disk.IsFull(err) {
		return cluster.Key{}, err
	}
	return readKey(own.path())
}

// ownKey is the key file that a single node has made. The file is plain text, so only its twin has a checksum.
type ownKey struct{ dataDir string }

func (k ownKey) path() string     { return filepath.Join(k.dataDir, ownKeyFile) }
func (k ownKey) twinPath() string { return filepath.Join(k.dataDir, disk.TwinDir, ownKeyFile) }

// repair restores a damaged key file from its twin. If instead the operator has replaced the key, or the twin is
// missing or damaged, it writes the twin again.
func (k ownKey) repair() (findings disk.Findings, err error) {
	content, readErr := os.ReadFile(k.path())
	if errors.Is(readErr, fs.ErrNotExist) {
		return findings, nil // the operator wants a new key at the next start
	}
	var twin []byte
	twinErr := disk.CheckSealed(disk.OS{}, k.twinPath(), &twin)
	switch {
	case twinErr == nil && bytes.Equal(content, twin):
		return findings, nil
	case twinErr == nil && isDamagedCopy(content, twin):
		findings.Repaired = []error{disk.Damaged(k.path(), "it differs from its twin")}
		return findings, disk.Replace(disk.OS{}, k.path(), twin)
	case readErr != nil:
		return findings, readErr
	}

	// A twin that exists and fails its check is damage. A missing twin is not.
	if _, err := os.Stat(k.twinPath()); err == nil && twinErr != nil {
		findings.Repaired = []error{twinErr}
	}
	return findings, disk.Replace(disk.OS{}, k.twinPath(), disk.Seal(content))
}

// isDamagedCopy reports whether content is a damaged copy of the original key, and not a new key. A new key is valid,
// and shares almost nothing with the old one.
func isDamagedCopy(content, original []byte) bool {
	_, err := cluster.ParseKey(content)
	isZeroed := len(bytes.Trim(content, "\x00")) == 0
	if err != nil || isZeroed {
		return true
	}
	sameBytes := 0
	for i := range min(len(content), len(original)) {
		if content[i] == original[i] {
			sameBytes++
		}
	}
	return sameBytes > len(original)/2
}
