package world

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
)

// AccountView narrows a read of an account. A nil list means all.
type AccountView struct {
	Containers []string // "" is the default container
	Docs       []string
	// WithoutItems leaves every container's list of items empty.
	WithoutItems bool
}

// AccountCursor is the place of an entry in an account. The entries are the default container's stacks by id, then
// each other container by name with its stacks, and then the documents by name. The zero value is the start.
type AccountCursor struct {
	InDocs bool
	Name   string // of the container or the document
	Item   int64  // 0 for the container itself
}

// AccountPage says which entries of an account to give. The zero value gives all.
type AccountPage struct {
	From AccountCursor
	// The page ends once it has MaxEntries, or once the text in memory has MaxBytes. Zero is no limit.
	MaxEntries, MaxBytes int
	Spill                Spill
}

// CopyAccounts returns a world in which only the awake accounts can be read. It takes constant time, and counts as a write to w.
func (w *World) CopyAccounts() *World {
	accounts := w.Blank()
	for _, t := range [...]table{holderTable, stackTable, docTable, nameTable} {
		accounts.tables[t] = w.tables[t].Clone()
	}
	return accounts
}

// AppendAccountJSON appends an account's members to the object that dst has open.
func (w *World) AppendAccountJSON(dst []byte, id string, view AccountView) ([]byte, error) {
	dst, _, err := w.AppendAccountPage(dst, id, view, AccountPage{})
	return dst, err
}

// AppendAccountPage is AppendAccountJSON with only some entries. It returns where the next page begins, or nil after the last.
func (w *World) AppendAccountPage(dst []byte, id string, view AccountView, page AccountPage) ([]byte, *AccountCursor, error) {
	account, found := w.holder(id)
	if !found {
		return dst, nil, fmt.Errorf("account %s: %w", id, ErrNotFound)
	}
	for _, name := range view.Containers {
		if _, found := w.holder(id + "/" + name); name != "" && !found {
			return dst, nil, fmt.Errorf("container %s/%s: %w", id, name, ErrNotFound)
		}
	}
	name, _ := w.displayName(account.number)
	dst = jsonscan.TextMember(dst, "account", id)
	dst = jsonscan.IntMember(dst, "revision", account.revision)
	dst = jsonscan.TextMember(dst, "name", name)
	dst = jsonscan.BoolMember(dst, "system", account.flags&flagSystem != 0)
	dst = jsonscan.BoolMember(dst, "frozen", account.flags&flagFrozen != 0)

	p := pageWriter{World: w, account: account, view: view, page: page, text: dst}
	if view.Containers == nil || slices.Contains(view.Containers, "") {
		p.writeHolder("", account)
	}
	p.writeContainers()
	p.writeDocs()
	return p.text, p.next, p.err
}

// pageWriter spells one page of an account.
type pageWriter struct {
	*World
	account holderRow
	view    AccountView
	page    AccountPage

	text    []byte
	entries int
	next    *AccountCursor // set once the page is full
	err     error
}

func (p *pageWriter) hasEnded() bool { return p.next != nil || p.err != nil }

// admit reports whether the page has room for an entry. It always has for its first.
func (p *pageWriter) admit(entry AccountCursor) bool {
	if p.hasEnded() {
		return false
	}
	fullOfEntries := p.page.MaxEntries > 0 && p.entries >= p.page.MaxEntries
	fullOfBytes := p.page.MaxBytes > 0 && len(p.text) >= p.page.MaxBytes && p.entries > 0
	if fullOfEntries || fullOfBytes {
		p.next = new(entry)
		return false
	}
	p.entries++
	p.text, p.err = p.page.Spill.offer(p.text)
	return p.err == nil
}

// namesFrom returns those of a view's names that are not before one, in order and once each.
func namesFrom(names []string, first string) []string {
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	start, _ := slices.BinarySearch(names, first)
	return names[start:]
}

func (p *pageWriter) writeContainers() {
	p.text = append(jsonscan.Name(p.text, "containers"), '{')
	id := p.account.name
	from := p.page.From
	switch {
	case from.InDocs:
	case p.view.Containers == nil:
		p.eachContainerFrom(id, from.Name, p.writeContainer)
	default:
		for _, name := range namesFrom(p.view.Containers, from.Name) {
			if h, _ := p.holder(id + "/" + name); name != "" && !p.writeContainer(h) {
				break
			}
		}
	}
	p.text = append(p.text, '}')
}

// writeContainer reports whether the page has room for more.
func (p *pageWriter) writeContainer(h holderRow) bool {
	name := h.name[len(p.account.name)+1:]
	isContinued := name == p.page.From.Name && p.page.From.Item > 0
	if !isContinued && !p.admit(AccountCursor{Name: name}) {
		return false
	}
	p.text = append(jsonscan.Key(p.text, name), '{')
	p.writeHolder(name, h)
	p.text = append(p.text, '}')
	return !p.hasEnded()
}

func (p *pageWriter) writeHolder(name string, h holderRow) {
	p.text = append(jsonscan.Name(p.text, "balances"), '{')
	h.eachBalance(func(currency int, amount int64) {
		p.text = jsonscan.Key(p.text, p.catalog.Currencies[currency].Name)
		p.text = jsonscan.AppendInt(p.text, amount)
	})
	p.text = append(p.text, '}')

	p.text = append(jsonscan.Name(p.text, "items"), '[')
	if from := p.page.From; !from.InDocs && name >= from.Name && !p.view.WithoutItems {
		var firstItem int64
		if name == from.Name {
			firstItem = from.Item
		}
		p.eachStackByID(h.number, firstItem, func(s stack) bool { return p.writeStack(name, s) })
	}
	p.text = append(p.text, ']')

	p.text = jsonscan.Name(p.text, "capacity")
	if h.capacity == unlimited {
		p.text = append(p.text, "null"...)
	} else {
		p.text = jsonscan.AppendInt(p.text, h.capacity)
	}
}

func (p *pageWriter) writeStack(container string, s stack) bool {
	if !p.admit(AccountCursor{Name: container, Item: s.id}) {
		return false
	}
	p.text = append(jsonscan.Comma(p.text), '{')
	p.text = append(p.appendStackJSON(p.text, s), '}')
	return true
}

func (p *pageWriter) writeDocs() {
	p.text = append(jsonscan.Name(p.text, "docs"), '{')
	first := ""
	if p.page.From.InDocs {
		first = p.page.From.Name
	}
	if p.view.Docs == nil {
		prefix := numberKey(nil, p.account.number)
		p.tables[docTable].Ascend(docKey(nil, p.account.number, first), func(key, row []byte) bool {
			return bytes.HasPrefix(key, prefix) && p.writeDoc(string(key[len(prefix):]), row)
		})
	}
	for _, name := range namesFrom(p.view.Docs, first) {
		row, found := p.tables[docTable].Get(docKey(nil, p.account.number, name))
		if found && !p.writeDoc(name, row) {
			break
		}
	}
	p.text = append(p.text, '}')
}

func (p *pageWriter) writeDoc(name string, row []byte) bool {
	if !p.admit(AccountCursor{InDocs: true, Name: name}) {
		return false
	}
	version, value := decodeDoc(row)
	p.text = append(jsonscan.Key(p.text, name), '{')
	p.text = jsonscan.IntMember(p.text, "version", version)
	p.text = append(jsonscan.Name(p.text, "value"), value...)
	p.text = append(p.text, '}')
	return true
}
