package sink

import (
	"maps"
	"slices"
	"time"

	"github.com/worlddb/worldd/world"
)

// accountChange is a chunk's net change to a row of worldd.accounts. A nil field leaves its column as it is.
type accountChange struct {
	created, deleted           bool
	name                       *string
	system, frozen, hibernated *bool
	createdAt, deletedAt       *time.Time
}

// account returns the chunk's change to an account, and adds an empty change if there is none yet.
func (ch *chunk) account(id string) *accountChange {
	if ch.accounts[id] == nil {
		ch.accounts[id] = &accountChange{}
	}
	return ch.accounts[id]
}

// foldAccountTimes notes when an account was created or deleted. Only history has those times, so a backfill needs
// them too.
func (ch *chunk) foldAccountTimes(change world.Change, at *time.Time) {
	switch change.Op {
	case "create_account":
		ch.account(change.Account).createdAt = at
	case "delete_account":
		account := ch.account(change.Account)
		account.deleted = true
		account.deletedAt = at
	}
}

// foldAccount notes a change to an account's other columns.
func (ch *chunk) foldAccount(change world.Change) {
	switch change.Op {
	case "create_account":
		account := ch.account(change.Account)
		account.created = true
		account.name = new("")
		account.system = new(change.System)
		account.frozen = new(false)
		account.hibernated = new(false)
	case "delete_account":
		account := ch.account(change.Account)
		account.name = new("")
		account.system = new(false)
		account.frozen = new(false)
	case "claim_name":
		ch.account(change.Account).name = new(change.Name)
	case "freeze", "unfreeze":
		ch.account(change.Account).frozen = new(change.Op == "freeze")
	case "hibernate":
		ch.account(change.Account).hibernated = new(true)
	case "wake":
		ch.account(change.Account).hibernated = new(false)
		ch.wokenAccounts = append(ch.wokenAccounts, change.Account)
	}
}

// accountParams is a list of changes to accounts, arranged as the array parameters of one statement.
type accountParams struct {
	ids                        []string
	names                      []*string
	system, frozen, hibernated []*bool
	createdAt, deletedAt       []*time.Time
}

// unnestAccounts turns accountParams into the table c.
const unnestAccounts = `unnest($1::text[], $2::text[], $3::boolean[], $4::boolean[], $5::boolean[],
		$6::timestamptz[], $7::timestamptz[])
	AS c (account, name, system, frozen, hibernated, created_at, deleted_at)`

func (p *accountParams) add(id string, change *accountChange) {
	p.ids = append(p.ids, id)
	p.names = append(p.names, change.name)
	p.system = append(p.system, change.system)
	p.frozen = append(p.frozen, change.frozen)
	p.hibernated = append(p.hibernated, change.hibernated)
	p.createdAt = append(p.createdAt, change.createdAt)
	p.deletedAt = append(p.deletedAt, change.deletedAt)
}

// exec runs a statement that must affect one row for each account in the list.
func (p *accountParams) exec(tx *sqlTx, sql string) {
	if len(p.ids) == 0 {
		return
	}
	affected := tx.exec(sql, p.ids, p.names, p.system, p.frozen, p.hibernated, p.createdAt, p.deletedAt)
	if affected != int64(len(p.ids)) {
		tx.fail(tamperedError("worldd.accounts lacks a row"))
	}
}

func (ch *chunk) writeAccounts(tx *sqlTx) {
	var created, updated accountParams
	for _, id := range slices.Sorted(maps.Keys(ch.accounts)) {
		if change := ch.accounts[id]; change.created {
			created.add(id, change)
		} else {
			updated.add(id, change)
		}
	}

	// During a reload, an account may already have a row from before the gap. That row keeps its times.
	created.exec(tx, `INSERT INTO worldd.accounts AS a
		SELECT account, nullif(name, ''), system, frozen, hibernated, created_at, deleted_at FROM `+unnestAccounts+`
		ON CONFLICT (account) DO UPDATE SET name = excluded.name, system = excluded.system, frozen = excluded.frozen,
			hibernated = excluded.hibernated, deleted_at = coalesce(a.deleted_at, excluded.deleted_at)`)
	updated.exec(tx, `UPDATE worldd.accounts a
		SET name = nullif(coalesce(c.name, a.name), ''), system = coalesce(c.system, a.system),
			frozen = coalesce(c.frozen, a.frozen), hibernated = coalesce(c.hibernated, a.hibernated),
			created_at = coalesce(c.created_at, a.created_at), deleted_at = coalesce(c.deleted_at, a.deleted_at)
		FROM `+unnestAccounts+` WHERE a.account = c.account`)
}
