// Package vault keeps one of the two copies of hibernated accounts' blobs, in the Postgres schema worldd_vault. It also
// records which data directories may write to the database.
//
// The blobs are primary data, so a blob counts as stored only when its commit is durable and it has been read back. A
// blob's checksum is part of its key, so two copies of a data directory cannot overwrite each other's blobs. A blob is
// deleted only when its account has woken and no node can recover to a time before that.
package vault

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
)

// Vault reads and writes the schema worldd_vault through DB.
type Vault struct{ DB Querier }

// Querier is a connection pool or a transaction.
type Querier interface {
	Begin(context.Context) (pgx.Tx, error)
	Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
}

// blobRef identifies a blob.
type blobRef struct {
	account string
	seq     uint64 // the seq of the event that hibernated the account
	sum     world.BlobSum
}

func refOf(s *world.Sleeper) blobRef { return blobRef{account: s.Account, seq: s.Seq, sum: s.Sum} }

// refList is a list of blobRefs, arranged as the array parameters $1 to $3 of a statement.
type refList struct {
	accounts []string
	seqs     []int64
	sums     [][]byte
}

// unnestRefs turns the parameters of a refList into the table ref. Its column position counts from 1.
const unnestRefs = `unnest($1::text[], $2::bigint[], $3::bytea[]) WITH ORDINALITY AS ref (account, seq, sum, position)`

func refsOf(sleepers []*world.Sleeper) *refList {
	var refs refList
	for _, s := range sleepers {
		refs.add(refOf(s))
	}
	return &refs
}

func (l *refList) add(ref blobRef) {
	l.accounts = append(l.accounts, ref.account)
	l.seqs = append(l.seqs, int64(ref.seq))
	l.sums = append(l.sums, ref.sum[:])
}

// args returns the parameters $1 to $3, followed by more.
func (l *refList) args(more ...any) []any { return append([]any{l.accounts, l.seqs, l.sums}, more...) }

// inDurableTx runs work in a transaction whose commit waits for the database's disk and for its synchronous standbys,
// however the database is tuned.
func (v Vault) inDurableTx(ctx context.Context, work func(pgx.Tx) error) error {
	return pgx.BeginFunc(ctx, v.DB, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `SELECT set_config('synchronous_commit', 'on', true)
				WHERE current_setting('synchronous_commit') IN ('off', 'local');
			SET LOCAL idle_in_transaction_session_timeout = '10s'`)
		if err != nil {
			return err
		}
		return work(tx)
	})
}

// Put stores the sleepers' blobs, and returns when they are durable and have been read back. The position must be at or
// after the events that hibernated the sleepers.
func (v Vault) Put(ctx context.Context, at replay.Position, sleepers []*world.Sleeper) error {
	var blobs [][]byte
	var origins []int64
	for _, s := range sleepers {
		blobs = append(blobs, s.Blob)
		origins = append(origins, at.Origin(s.Seq))
	}
	err := v.inDurableTx(ctx, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `INSERT INTO worldd_vault.blobs (account, seq, sum, blob, origin, timeline)
			SELECT *, $6::text FROM unnest($1::text[], $2::bigint[], $3::bytea[], $4::bytea[], $5::bigint[])
			ON CONFLICT (account, seq, sum, timeline) DO UPDATE SET blob = excluded.blob, released_seq = NULL`,
			refsOf(sleepers).args(blobs, origins, at.Timeline)...)
		return err
	})
	if err != nil {
		return fmt.Errorf("store blobs: %w", err)
	}

	missing, err := v.Missing(ctx, sleepers)
	if err != nil {
		return fmt.Errorf("store blobs: %w", err)
	}
	if len(missing) > 0 {
		return fmt.Errorf("store blobs: that of the account %s does not read back as it was written", missing[0].Account)
	}
	return nil
}

// Missing returns the sleepers of whose blobs the vault has no intact copy. Postgres computes the checksums, so no blob
// crosses the network.
func (v Vault) Missing(ctx context.Context, sleepers []*world.Sleeper) ([]*world.Sleeper, error) {
	rows, _ := v.DB.Query(ctx, `SELECT position FROM `+unnestRefs+` WHERE NOT EXISTS (
		SELECT FROM worldd_vault.blobs b WHERE (b.account, b.seq, b.sum) = (ref.account, ref.seq, ref.sum)
			AND substring(sha256(b.blob) FOR 16) = ref.sum OFFSET 0)`, refsOf(sleepers).args()...)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (*world.Sleeper, error) {
		var position int
		if err := row.Scan(&position); err != nil {
			return nil, err
		}
		return sleepers[position-1], nil
	})
}

// Fetch fills in the blobs that the vault has, for the sleepers that do not have an intact blob yet. The caller must
// verify them with Sleeper.Check. The checksum identifies a blob, so a blob that an earlier timeline stored serves too.
func (v Vault) Fetch(ctx context.Context, sleepers []*world.Sleeper) error {
	// OFFSET 0 makes the planner use the index, even if the table was empty when it made the plan.
	rows, _ := v.DB.Query(ctx, `SELECT position, blob FROM `+unnestRefs+`, LATERAL (
		SELECT blob FROM worldd_vault.blobs b WHERE (b.account, b.seq, b.sum) = (ref.account, ref.seq, ref.sum)
			OFFSET 0) AS found`, refsOf(sleepers).args()...)
	var position int
	var blob []byte
	_, err := pgx.ForEachRow(rows, []any{&position, &blob}, func() error {
		if s := sleepers[position-1]; s.Check() != nil {
			s.Blob = append([]byte{}, blob...)
		}
		return nil
	})
	return err
}
