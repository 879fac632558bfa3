package client

import (
	"context"
	"iter"
	"maps"
	"net/url"
)

// Account reads an account with everything that it holds, as of a single moment. A large account takes several
// requests.
func (c *Client) Account(ctx context.Context, id string) (Account, error) {
	var whole *Account
	for page, err := range c.AccountPages(ctx, id) {
		switch {
		case err != nil:
			return Account{}, err
		case whole == nil:
			whole = &page
		case page.Revision != whole.Revision:
			// The account has changed between pages, and may keep changing. A single long reply always shows one state,
			// so ask for that instead.
			return get[Account](ctx, c, "/v1/accounts/"+escapeSegment(id))
		default:
			whole.addPage(page)
		}
	}
	return *whole, nil
}

// DocInfo describes a document without its value.
type DocInfo struct {
	Name    string `json:"name"`
	Version int64  `json:"version,string"`
	Bytes   int64  `json:"bytes,string"` // the size of the value's JSON
}

// Docs iterates over an account's documents whose names begin with prefix, in byte order. It does not wake a hibernated
// account. The iteration ends after an error.
func (c *Client) Docs(ctx context.Context, account, prefix string) iter.Seq2[DocInfo, error] {
	type page struct {
		Docs []DocInfo
		Next string
	}
	return func(yield func(DocInfo, error) bool) {
		query := url.Values{"prefix": {prefix}, "limit": {"1000"}}
		for {
			p, err := get[page](ctx, c, "/v1/accounts/"+escapeSegment(account)+"/docs?"+query.Encode())
			if err != nil {
				yield(DocInfo{}, err)
				return
			}
			for _, doc := range p.Docs {
				if !yield(doc, nil) {
					return
				}
			}
			if p.Next == "" {
				return
			}
			query.Set("after", p.Next)
		}
	}
}

// addPage merges the next page of the account into a.
func (a *Account) addPage(page Account) {
	a.Items = append(a.Items, page.Items...)
	for name, part := range page.Containers {
		earlier, isContinued := a.Containers[name]
		if isContinued {
			earlier.Items = append(earlier.Items, part.Items...)
			part = earlier
		}
		a.Containers[name] = part
	}
	maps.Copy(a.Docs, page.Docs)
}

// AccountPages reads an account in pages, so that a large account need not be in memory at once. The iteration ends
// after an error.
//
// Each page has the account's own fields, and some of its items, containers and documents. A container that spans
// several pages has all its balances in each of them.
//
// Pages with the same Revision show the same state. If the account changes between pages, everything that stayed where
// it was still appears exactly once.
func (c *Client) AccountPages(ctx context.Context, id string) iter.Seq2[Account, error] {
	type page struct {
		Account
		Next string `json:"next"`
	}
	return func(yield func(Account, error) bool) {
		query := url.Values{"limit": {"10000"}}
		for {
			p, err := get[page](ctx, c, "/v1/accounts/"+escapeSegment(id)+"?"+query.Encode())
			if !yield(p.Account, err) || err != nil || p.Next == "" {
				return
			}
			query.Set("after", p.Next)
		}
	}
}
