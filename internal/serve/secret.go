package serve

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/worlddb/worldd/internal/cli"
	"github.com/worlddb/worldd/internal/cluster"
	"github.com/worlddb/worldd/internal/disk"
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

// key returns the cluster key, which a single node makes at its first start.
func (o *options) key() (cluster.Key, error) {
	if o.clusterKey != "" {
		return o.cluster.Key, nil
	}
	path := filepath.Join(o.data, ownKeyFile)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if err := disk.Replace(disk.OS{}, path, []byte(rand.Text()+rand.Text()+"\n")); err != nil {
			return cluster.Key{}, err
		}
	}
	return readKey(path)
}

func givenToken() string { return strings.TrimSpace(os.Getenv("WORLDD_ADMIN_TOKEN")) }

func adminToken(key cluster.Key) string { return cmp.Or(givenToken(), key.AdminToken()) }
