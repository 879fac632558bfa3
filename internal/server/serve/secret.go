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
	// ownKeyFile holds the cluster key of a node that was given none.
	ownKeyFile  = "cluster.key"
	maxKeyBytes = 1 << 20
)

func readKey(path string) (cluster.Key, error) {
	content, err := cli.ReadFile(path, maxKeyBytes)
	if err != nil {
		return cluster.Key{}, fmt.Errorf("read the cluster key: %w", err)
	}
	key, err := cluster.ParseKey(content)
	if err != nil {
		err = fmt.Errorf("%s: %w", path, err)
	}
	return key, err
}

// key returns the cluster key, which a single node makes at its first start. The node then keeps that file intact.
func (o *options) key(n *node.Node) (cluster.Key, error) {
	if o.clusterKey != "" {
		return o.cluster.Key, nil
	}
	own := ownKey{dataDir: o.data}
	if _, err := os.Stat(own.path()); errors.Is(err, fs.ErrNotExist) {
		if err := disk.Replace(disk.OS{}, own.path(), []byte(rand.Text()+rand.Text()+"\n")); err != nil {
			return cluster.Key{}, err
		}
	}
	if err := n.Storage.AlsoScrub(own.mend); err != nil && !disk.IsFull(err) {
		return cluster.Key{}, err
	}
	return readKey(own.path())
}

// ownKey is the key file of a single node. The file is plain text, so its twin has the checksum.
type ownKey struct{ dataDir string }

func (k ownKey) path() string     { return filepath.Join(k.dataDir, ownKeyFile) }
func (k ownKey) twinPath() string { return filepath.Join(k.dataDir, disk.TwinDir, ownKeyFile) }

// mend repairs the key file from its twin, or brings the twin up to date with a key that has been replaced.
func (k ownKey) mend() (found disk.Findings, err error) {
	content, err := os.ReadFile(k.path())
	if errors.Is(err, fs.ErrNotExist) {
		return found, nil // the operator wants a new key at the next start
	}
	var kept []byte
	twinErr := disk.CheckSealed(disk.OS{}, k.twinPath(), &kept)
	switch {
	case twinErr == nil && bytes.Equal(content, kept):
		return found, nil
	case twinErr == nil && isDamagedCopy(content, kept):
		found.Repaired = []error{disk.Damaged(k.path(), "it differs from its twin")}
		return found, disk.Replace(disk.OS{}, k.path(), kept)
	case err != nil:
		return found, err
	}
	if _, err := os.Stat(k.twinPath()); err == nil && twinErr != nil {
		found.Repaired = []error{twinErr}
	}
	return found, disk.Replace(disk.OS{}, k.twinPath(), disk.Seal(content))
}

// isDamagedCopy tells damage from a new key, which is whole and shares almost nothing with the old one.
func isDamagedCopy(content, original []byte) bool {
	if _, err := cluster.ParseKey(content); err != nil || len(bytes.Trim(content, "\x00")) == 0 {
		return true
	}
	same := 0
	for i := range min(len(content), len(original)) {
		if content[i] == original[i] {
			same++
		}
	}
	return same > len(original)/2
}

func givenToken() string { return strings.TrimSpace(os.Getenv("WORLDD_ADMIN_TOKEN")) }

func adminToken(key cluster.Key) string { return cmp.Or(givenToken(), key.AdminToken()) }
