package bulk

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/worlddb/worldd/client"
)

// exportWindow accounts are in memory at once.
const exportWindow = 256

// Exported counts what an export wrote. A row is a line, but for the header.
type Exported struct {
	Accounts int64 `json:"accounts"`
	Rows     int64 `json:"rows"`
	// Changed is set if the world changed meanwhile, so that a trade may show on one side only.
	Changed bool `json:"world_changed"`
}

// Export writes the accounts whose ids begin with prefix, in the order of those. It wakes none.
func Export(ctx context.Context, c *client.Client, out io.Writer, format Format, prefix string, progress Progress) (Exported, error) {
	x := exporter{client: c, out: out, format: format, progress: progress}
	status, err := c.Status(ctx)
	if err != nil {
		return x.done, err
	} else if prefix == "" {
		x.total = status.Accounts.Awake + status.Accounts.Hibernated
	}
	if _, err := out.Write(format.header); err != nil {
		return x.done, err
	}
	var ids []string
	for id, err := range c.Accounts(ctx, prefix) {
		if err != nil {
			return x.done, fmt.Errorf("list the accounts: %w", err)
		} else if ids = append(ids, id); len(ids) < exportWindow {
			continue
		} else if err := x.write(ctx, ids); err != nil {
			return x.done, err
		}
		ids = ids[:0]
	}
	if err := x.write(ctx, ids); err != nil {
		return x.done, err
	}
	after, err := c.Status(ctx)
	x.done.Changed = after.Seq != status.Seq
	return x.done, err
}

type exporter struct {
	client   *client.Client
	out      io.Writer
	format   Format
	progress Progress
	total    int64
	done     Exported
}

func (x *exporter) write(ctx context.Context, ids []string) error {
	texts := make([][]byte, len(ids))
	found := make([]bool, len(ids))
	err := inParallel(ctx, Readers, len(ids), func(ctx context.Context, i int) error {
		a, err := x.client.Account(ctx, ids[i])
		if found[i] = err == nil; found[i] {
			texts[i] = x.format.appendAccount(nil, ids[i], &a)
		} else if !errors.Is(err, client.ErrNotFound) { // or it was deleted since it was listed
			return fmt.Errorf("read the account %s: %w", ids[i], err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, is := range found {
		if is {
			x.done.Accounts++
		}
	}
	text := bytes.Join(texts, nil)
	x.done.Rows += int64(bytes.Count(text, []byte("\n")))
	x.progress("exporting", x.done.Accounts, x.total)
	_, err = x.out.Write(text)
	return err
}
