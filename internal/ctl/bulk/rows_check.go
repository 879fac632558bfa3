package bulk

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/world/schema"
)

// checkRows compares the rows of the files with the world's tables. It leaves each table with the rows that are still
// to be imported. The world has inWorld accounts.
func (im *Import) checkRows(ctx context.Context, inWorld int64) error {
	for _, t := range im.tables.sorted() {
		if len(t.rows) == 0 {
			continue
		}
		if err := im.checkTable(ctx, t); err != nil {
			return fmt.Errorf("check the rows of %s: %w", t.Name, err)
		}
		if len(t.rows) > 0 {
			im.report.Tables[t.Name] = int64(len(t.rows))
			im.report.New += int64(len(t.rows))
		}
	}
	return im.checkOwners(ctx, inWorld)
}

func (im *Import) checkTable(ctx context.Context, t *worldTable) error {
	// Only the keys from the files' first to their last can be taken.
	query := client.Query{Table: t.Name}
	keys := slices.Collect(maps.Keys(t.byKey))
	query.From = slices.Min(keys)
	query.To = slices.Max(keys)
	err := im.eachWorldRow(ctx, t, query, func(has client.Row, cells []schema.Cell) {
		if r := t.byKey[has.Key]; r != nil {
			t.compare(r, has, cells)
		}
	})
	if err != nil {
		return err
	}

	var done int64
	err = inParallel(ctx, Readers, len(t.rows), func(ctx context.Context, i int) error {
		defer im.advance("checking "+t.Name, &done, 1, int64(len(t.rows)))
		return im.findPrecedent(ctx, t, t.rows[i])
	})
	if err != nil {
		return err
	}
	t.rows = slices.DeleteFunc(t.rows, func(r *row) bool { return !im.admitRow(t, r) })
	return im.checkUnique(ctx, t)
}

// eachWorldRow calls visit with each of the world's rows that a query selects.
func (im *Import) eachWorldRow(
	ctx context.Context, t *worldTable, query client.Query, visit func(client.Row, []schema.Cell),
) error {
	var done int64
	for has, err := range im.client.Rows(ctx, query) {
		if err != nil {
			return err
		}
		cells, err := t.readCells(string(has.Value))
		if err != nil {
			return fmt.Errorf("the table's definition has changed meanwhile: %w", err)
		}
		visit(has, cells)
		im.advance("reading "+t.Name, &done, 1, 0)
	}
	return nil
}

// compare notes how a row differs from the world's row with its key. It gives the row the world's value of each field
// that the file leaves out, so that replacing a row loses nothing that the file does not speak of.
func (t *worldTable) compare(r *row, has client.Row, cells []schema.Cell) {
	r.version = has.Version
	if r.hasOwner && r.owner != has.Owner {
		r.difference = fmt.Sprintf("the owner %q", has.Owner)
		r.losesOwner = r.owner == ""
	}
	r.keepsSome = slices.Contains(r.hasField, false) || (!r.hasOwner && has.Owner != "")
	differs := make([]bool, len(t.Fields))
	for i, field := range t.Fields {
		if !r.hasField[i] {
			r.cells[i] = cells[i]
		}
		differs[i] = r.cells[i] != cells[i]
		if differs[i] && r.difference == "" {
			r.difference = fmt.Sprintf("%s %.60s", field.Name, t.fieldsOf(cells)[i])
		}
	}
	if r.isPresent() {
		return
	}

	var givenOwner, otherOwner string
	if r.hasOwner {
		givenOwner = has.Owner
	}
	if givenOwner != r.owner {
		otherOwner = has.Owner
	}
	r.overwrites = []content{
		t.contentOf(r.key, givenOwner, cells, r.hasField),
		t.contentOf(r.key, otherOwner, cells, differs),
	}
}

// admitRow reports whether a row is to be written. It counts the row, or reports its fault.
func (im *Import) admitRow(t *worldTable, r *row) bool {
	if r.isPresent() {
		im.report.Present++
		if r.precedent == neverImported {
			t.unrecorded = append(t.unrecorded, r)
		}
		return false
	}
	// The server's limits on size and depth are on the value as a whole.
	value := jsonscan.New(string(t.valueOf(r.cells)))
	value.Canonical(schema.MaxValueBytes)
	switch {
	case r.precedent == importedBefore:
		im.report.Changed++
	case r.precedent == contested:
		im.fault(r.sourceLine, "the row %q of %s was imported like this before, and the game has changed or deleted it "+
			"since: take the line out, or give a new --name to overwrite it", r.key, t.Name)
	case value.Err() != nil:
		im.fault(r.sourceLine, "the row's value: %v", value.Err())
	case r.losesOwner:
		im.fault(r.sourceLine, "the world's row %q of %s has %s, and a row cannot lose its owner: "+
			"name the owner, or delete that row first", r.key, t.Name, r.difference)
	case r.version == 0 && im.options.NoCreate:
		im.fault(r.sourceLine, "the world has no row %q of %s: correct the key, or leave --no-create out", r.key, t.Name)
	case r.version == 0:
		return true
	case im.options.Replace:
		im.report.Replaced++
		return true
	default:
		im.fault(r.sourceLine, "the world's row %q of %s has %s: take the line out, or give --replace to overwrite it",
			r.key, t.Name, r.difference)
	}
	return false
}

// checkUnique reports the rows that a unique index would refuse. Each row is a transaction of its own, so a value
// counts as taken even if the files are about to replace the row that has it.
func (im *Import) checkUnique(ctx context.Context, t *worldTable) error {
	if len(t.Orders) == 0 || len(t.rows) == 0 {
		return nil
	}
	fault := func(r *row, order *schema.Order, other string) {
		im.fault(r.sourceLine, "the index %s of %s is unique, and %s has the same %s", order.Name, t.Name, other,
			strings.ReplaceAll(strings.Join(order.Fields, " and "), "-", ""))
	}

	byEntry := map[string]*row{} // an entry begins with its index's id, so one map serves them all
	for _, r := range t.rows {
		for i := range t.Orders {
			entry := string(t.Orders[i].AppendFields(nil, r.cells))
			if first := byEntry[entry]; first != nil {
				fault(r, &t.Orders[i], "the row at "+im.where(first.sourceLine))
			} else {
				byEntry[entry] = r
			}
		}
	}
	return im.eachWorldRow(ctx, t, client.Query{Table: t.Name}, func(has client.Row, cells []schema.Cell) {
		for i := range t.Orders {
			if r := byEntry[string(t.Orders[i].AppendFields(nil, cells))]; r != nil && r.key != has.Key {
				fault(r, &t.Orders[i], fmt.Sprintf("the world's row %q", has.Key))
			}
		}
	})
}

// checkOwners reports the rows whose owner is neither in the world nor in the files.
func (im *Import) checkOwners(ctx context.Context, inWorld int64) error {
	owned := map[string][]*row{}
	for _, t := range im.tables {
		for _, r := range t.rows {
			if r.owner != "" && im.byID[r.owner] == nil {
				owned[r.owner] = append(owned[r.owner], r)
			}
		}
	}
	missing, err := im.missingAccounts(ctx, sortedKeys(owned), inWorld)
	if err != nil {
		return fmt.Errorf("look for the rows' owners: %w", err)
	}
	for _, id := range missing {
		for _, r := range owned[id] {
			im.fault(r.sourceLine, "owner: there is no account %s: correct it, or import the account too", id)
		}
	}
	return nil
}

// missingAccounts returns those of some sorted ids that no account has.
func (im *Import) missingAccounts(ctx context.Context, ids []string, inWorld int64) (missing []string, err error) {
	exists := make([]bool, len(ids))
	if inWorld > int64(len(ids))*listedPerRead {
		err = inParallel(ctx, Readers, len(ids), func(ctx context.Context, i int) (err error) {
			_, exists[i], err = im.fetchAccount(ctx, ids[i])
			return err
		})
	} else if len(ids) > 0 {
		for id, err := range im.client.Accounts(ctx, "") {
			if err != nil {
				return nil, err
			}
			if i, sought := slices.BinarySearch(ids, id); sought {
				exists[i] = true
			}
		}
	}
	for i, id := range ids {
		if !exists[i] {
			missing = append(missing, id)
		}
	}
	return missing, err
}
