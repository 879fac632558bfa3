package sink

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/worlddb/worldd/internal/postgres"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world/schema"
)

const (
	// viewCheckInterval is how often the leader compares the typed views with a catalog that has not changed.
	viewCheckInterval = 2 * time.Second
	// viewLockTimeout is how long a change to a view waits for the queries that are reading that view.
	viewLockTimeout = 100 * time.Millisecond
)

// viewCheck is the sink's last comparison of the typed views with the catalog.
type viewCheck struct {
	tables []schema.Table
	at     time.Time
}

// keepViews brings the views of the schema worldd_tables in step with the committed catalog, if that has changed or
// they are due for a check. The views hold no data, so a view that Postgres refuses to change does not stop the sink:
// the refusal is reported by ViewProblem, and the next check tries again.
func (s *Sink) keepViews(ctx context.Context, cur cursor) error {
	var tables []schema.Table
	err := s.committed.View(func(state *replay.State) error {
		tables = state.World.Catalog().Tables
		return nil
	})
	if err != nil {
		return err
	}
	if reflect.DeepEqual(tables, s.views.tables) && time.Since(s.views.at) < viewCheckInterval {
		return nil
	}
	stored, err := readViews(ctx, s.db)
	if err != nil {
		return err
	}

	problem := ""
	for _, change := range planViews(tables, stored) {
		err := s.inTx(ctx, s.writeTimeout, func(tx *sqlTx) {
			lockCursor(tx, cur)
			tx.exec(fmt.Sprintf("SET LOCAL lock_timeout = %d", viewLockTimeout.Milliseconds()))
			change.apply(tx)
		})
		if _, refused := errors.AsType[*pgconn.PgError](err); err != nil && !refused {
			return err
		}
		if err != nil && problem == "" {
			problem = viewName(change.table) + ": " + describeViewError(err)
		}
	}
	s.recordViewProblem(problem)
	s.views = viewCheck{tables: tables, at: time.Now()}
	return nil
}

// recordViewProblem notes why a view could not be changed, and logs that unless it repeats the last problem.
func (s *Sink) recordViewProblem(problem string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if problem != "" && problem != s.viewProblem {
		s.log.Error("a typed view is out of date; the sink goes on, and will try again", "error", problem)
	}
	s.viewProblem = problem
}

// ViewProblem names a typed view that is missing or out of date, and says why. It returns "" if there is none. Only the
// leader keeps the views, so a follower has no problem.
func (s *Sink) ViewProblem() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.viewProblem
}

func describeViewError(err error) string {
	switch {
	case postgres.HasCode(err, pgerrcode.LockNotAvailable):
		return "a transaction that has read it is still open"
	case postgres.HasCode(err, pgerrcode.InsufficientPrivilege):
		return postgres.Describe(err) + "; the server's user must own the schema worldd_tables and its views"
	}
	return postgres.Describe(err)
}

// viewChange creates, alters or drops the view of one table.
type viewChange struct {
	table string
	apply func(*sqlTx)
}

// planViews returns the changes that make the stored views fit a catalog's tables. A retired table keeps its view, as
// it keeps its rows.
func planViews(tables []schema.Table, stored map[string]storedView) (changes []viewChange) {
	inCatalog := map[string]bool{}
	for i := range tables {
		want := newTypedView(&tables[i])
		inCatalog[want.table] = true
		have := stored[want.table]
		switch {
		case want.canShrink(have):
			changes = append(changes, viewChange{table: want.table, apply: want.recreate})
		case have.comment != want.comment:
			define := func(tx *sqlTx) {
				tx.do(func(ctx context.Context) error { return postgres.EnsureSchema(ctx, tx.pg, postgres.TablesSchema) })
				want.define(tx, have.columns)
			}
			changes = append(changes, viewChange{table: want.table, apply: define})
		}
	}

	// A take-over can leave the views of tables that this world never had.
	for table, have := range stored {
		if !inCatalog[table] && !have.hasDependents && strings.HasPrefix(have.comment, viewCommentPrefix) {
			drop := func(tx *sqlTx) { tx.exec("DROP VIEW " + viewName(table)) }
			changes = append(changes, viewChange{table: table, apply: drop})
		}
	}
	return changes
}

// readViews returns the views of the schema worldd_tables by name. It takes no lock on any of them.
func readViews(ctx context.Context, db *postgres.DB) (map[string]storedView, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()

	// The first three columns are key, version and owner. A view's own rule depends on it too, and does not count.
	rows, _ := db.Query(ctx, `SELECT v.relname::text, coalesce(obj_description(v.oid, 'pg_class'), ''),
			ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = v.oid AND attnum > 3 ORDER BY attnum),
			ARRAY(SELECT atttypid::regtype::text FROM pg_attribute WHERE attrelid = v.oid AND attnum > 3 ORDER BY attnum),
			EXISTS (SELECT FROM pg_depend d WHERE deptype = 'n'
				AND (refclassid, refobjid) IN
					(('pg_class'::regclass, v.oid), ('pg_type'::regclass, t.oid), ('pg_type'::regclass, t.typarray))
				AND (classid, objid) NOT IN (SELECT tableoid, oid FROM pg_rewrite WHERE ev_class = v.oid))
		FROM pg_class v JOIN pg_namespace n ON n.oid = v.relnamespace JOIN pg_type t ON t.oid = v.reltype
		WHERE n.nspname = $1::text AND v.relkind = 'v'`, postgres.TablesSchema) // ForEachRow reports a failure

	views := map[string]storedView{}
	var table, comment string
	var names, types []string
	var hasDependents bool
	_, err := pgx.ForEachRow(rows, []any{&table, &comment, &names, &types, &hasDependents}, func() error {
		view := storedView{comment: comment, hasDependents: hasDependents}
		for i := range names {
			view.columns = append(view.columns, column{name: names[i], sqlType: types[i]})
		}
		views[table] = view
		return nil
	})
	return views, err
}
