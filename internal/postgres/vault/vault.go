// Package vault keeps one copy of the blobs of hibernated accounts in Postgres, and knows which data directories may write there.
package vault

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
)

// Vault is the table worldd_vault.blobs.
type Vault struct{ DB Querier }

// Querier is a pool or a transaction.
type Querier interface {
	Begin(context.Context) (pgx.Tx, error)
	Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
}

// Ref names a blob.
type Ref struct {
	Account string
	Seq     uint64
	Sum     world.BlobSum
}

// refTo returns the name of a sleeper's blob.
func refTo(s *world.Sleeper) Ref { return Ref{s.Account, s.Seq, s.Sum} }

// refs is a list of blobs as the parameters $1 to $3.
type refs struct {
	accounts []string
	seqs     []int64
	sums     [][]byte
}

const unnestRefs = `unnest($1::text[], $2::bigint[], $3::bytea[]) WITH ORDINALITY AS ref (account, seq, sum, position)`

func (r *refs) add(ref Ref) {
	r.accounts = append(r.accounts, ref.Account)
	r.seqs = append(r.seqs, int64(ref.Seq))
	r.sums = append(r.sums, ref.Sum[:])
}

func (r *refs) args(more ...any) []any { return append([]any{r.accounts, r.seqs, r.sums}, more...) }

// durably runs a transaction whose commit waits for the database's disk, and for its synchronous standbys, whatever it is tuned to do.
func (v Vault) durably(ctx context.Context, work func(pgx.Tx) error) error {
	return pgx.BeginFunc(ctx, v.DB, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') IN ('off', 'local');
			SET LOCAL idle_in_transaction_session_timeout = '10s'`)
		if err != nil {
			return err
		}
		return work(tx)
	})
}

// Put returns once the blobs are durable, and have been read back. The position is at or after their hibernation.
func (v Vault) Put(ctx context.Context, at replay.Position, sleepers []*world.Sleeper) error {
	var list refs
	var blobs [][]byte
	var origins []int64
	for _, s := range sleepers {
		list.add(refTo(s))
		blobs = append(blobs, s.Blob)
		origins = append(origins, at.Origin(s.Seq))
	}
	err := v.durably(ctx, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `INSERT INTO worldd_vault.blobs (account, seq, sum, blob, origin, timeline)
			SELECT *, $6::text FROM unnest($1::text[], $2::bigint[], $3::bytea[], $4::bytea[], $5::bigint[])
			ON CONFLICT (account, seq, sum, timeline) DO UPDATE SET blob = excluded.blob, released_seq = NULL`, list.args(blobs, origins, at.Timeline)...)
		return err
	})
	var lacking []*world.Sleeper
	if err == nil {
		lacking, err = v.Lacking(ctx, sleepers)
	}
	if err != nil {
		return fmt.Errorf("store blobs: %w", err)
	}
	if len(lacking) > 0 {
		return fmt.Errorf("store blobs: that of the account %s does not read back as it was written", lacking[0].Account)
	}
	return nil
}

// Lacking returns those of the sleepers whose blobs the vault does not have intact. Postgres does the hashing, so no blob travels.
func (v Vault) Lacking(ctx context.Context, sleepers []*world.Sleeper) ([]*world.Sleeper, error) {
	var list refs
	for _, s := range sleepers {
		list.add(refTo(s))
	}
	rows, _ := v.DB.Query(ctx, `SELECT position FROM `+unnestRefs+` WHERE NOT EXISTS (
		SELECT FROM worldd_vault.blobs b WHERE (b.account, b.seq, b.sum) = (ref.account, ref.seq, ref.sum)
			AND substring(sha256(b.blob) FOR 16) = ref.sum OFFSET 0)`, list.args()...)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (*world.Sleeper, error) {
		var position int
		if err := row.Scan(&position); err != nil {
			return nil, err
		}
		return sleepers[position-1], nil
	})
}

// Fetch fills in the blobs that the vault has. It does not judge them: Sleeper.Check does.
// The sum says which blob is meant, so one that an earlier timeline stored serves too.
func (v Vault) Fetch(ctx context.Context, sleepers []*world.Sleeper) error {
	var list refs
	for _, s := range sleepers {
		list.add(refTo(s))
	}
	// OFFSET keeps the planner to the index, even if the table was empty when it made the plan.
	rows, _ := v.DB.Query(ctx, `SELECT position, blob FROM `+unnestRefs+`, LATERAL (
		SELECT blob FROM worldd_vault.blobs b WHERE (b.account, b.seq, b.sum) = (ref.account, ref.seq, ref.sum) OFFSET 0) AS found`, list.args()...)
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
