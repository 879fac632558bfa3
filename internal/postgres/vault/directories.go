package vault

import (
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/worlddb/worldd/internal/system/disk"
)

// ErrCopy is the error for a data directory that the database does not know, although it knows other directories of the
// same timeline.
var ErrCopy = errors.New("the data directory is a copy")

// Admit returns ErrCopy unless a data directory may write to the database. The first directory of a timeline may
// write, and so may any directory in a cluster with one that is already known. The function members lists that
// cluster's directories, and is called only if the database does not know the directory yet.
func (v Vault) Admit(ctx context.Context, timeline string, own disk.DirID, members func() []disk.DirID) error {
	known, err := v.directories(ctx, timeline)
	if err != nil || slices.ContainsFunc(known, own.Matches) {
		return err
	}

	group := append(members(), own)
	return v.changeDirectories(ctx, func(tx Vault) error {
		known, err := tx.directories(ctx, timeline)
		if err != nil {
			return err
		}
		isKnown := func(id disk.DirID) bool { return slices.ContainsFunc(known, id.Matches) }
		if len(known) > 0 && !slices.ContainsFunc(group, isKnown) {
			return ErrCopy
		}
		return tx.addDirectories(ctx, timeline, group)
	})
}

// HandOver makes a group of data directories the only ones that may write to the database.
func (v Vault) HandOver(ctx context.Context, timeline string, group []disk.DirID) error {
	return v.changeDirectories(ctx, func(tx Vault) error {
		if _, err := tx.DB.Exec(ctx, "DELETE FROM worldd_vault.directories"); err != nil {
			return err
		}
		return tx.addDirectories(ctx, timeline, group)
	})
}

// changeDirectories runs change in a durable transaction that has locked the table of directories.
func (v Vault) changeDirectories(ctx context.Context, change func(tx Vault) error) error {
	return v.inDurableTx(ctx, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, "LOCK worldd_vault.directories IN EXCLUSIVE MODE"); err != nil {
			return err
		}
		return change(Vault{DB: tx})
	})
}

func (v Vault) directories(ctx context.Context, timeline string) ([]disk.DirID, error) {
	rows, _ := v.DB.Query(ctx, "SELECT inode, birth_nanos FROM worldd_vault.directories WHERE timeline = $1", timeline)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (disk.DirID, error) {
		var inode, birth int64
		err := row.Scan(&inode, &birth)
		return disk.DirID{Inode: uint64(inode), BirthNanos: birth}, err
	})
}

func (v Vault) addDirectories(ctx context.Context, timeline string, group []disk.DirID) error {
	for _, id := range group {
		_, err := v.DB.Exec(ctx, "INSERT INTO worldd_vault.directories VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
			timeline, int64(id.Inode), id.BirthNanos)
		if err != nil {
			return err
		}
	}
	return nil
}
