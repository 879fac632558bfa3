package reply

import (
	"fmt"
	"slices"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/world"
)

// AccountView narrows a read of an account to some of its containers and documents. A nil list means all of them.
type AccountView struct {
	Containers []string // "" is the default container
	Docs       []string
	// WithoutItems leaves every container's list of items empty.
	WithoutItems bool
}

// AccountCursor is the position of an entry in an account. The entries are the default container's stacks by id, then
// each other container by name with its stacks, and then the documents by name. The zero value is the start.
type AccountCursor struct {
	InDocs bool
	Name   string // of the container or the document
	Item   int64  // 0 for the container itself
}

// AccountPage says which entries of an account to print. The zero value prints all of them.
type AccountPage struct {
	From AccountCursor
	// The page ends once it has MaxEntries, or once the text in memory has MaxBytes. Zero is no limit.
	MaxEntries, MaxBytes int
	Spill                Spill
}

// AppendAccount appends the members of a whole account to the object that dst has open.
func AppendAccount(dst []byte, w *world.World, id string, view AccountView) ([]byte, error) {
	dst, _, err := AppendAccountPage(dst, w, id, view, AccountPage{})
	return dst, err
}

// AppendAccountPage is AppendAccount with only some entries.
// It returns where the next page begins, or nil after the last page.
func AppendAccountPage(
	dst []byte, w *world.World, id string, view AccountView, page AccountPage,
) ([]byte, *AccountCursor, error) {
	account, found := w.Holder(id)
	if !found {
		return dst, nil, fmt.Errorf("account %s: %w", id, world.ErrNotFound)
	}
	for _, name := range view.Containers {
		if _, found := w.Holder(id + "/" + name); name != "" && !found {
			return dst, nil, fmt.Errorf("container %s/%s: %w", id, name, world.ErrNotFound)
		}
	}
	profile := account.Profile()
	dst = jsonscan.TextMember(dst, "account", id)
	dst = jsonscan.IntMember(dst, "revision", account.Revision())
	dst = jsonscan.TextMember(dst, "name", profile.Name)
	dst = jsonscan.BoolMember(dst, "system", profile.System)
	dst = jsonscan.BoolMember(dst, "frozen", profile.Frozen)

	p := pageWriter{world: w, account: account, view: view, page: page, text: dst}
	if view.Containers == nil || slices.Contains(view.Containers, "") {
		p.writeHolder("", account)
	}
	p.writeContainers()
	p.writeDocs()
	return p.text, p.next, p.err
}

// AppendItem appends an item's members, and its holder, to the object that dst has open.
func AppendItem(dst []byte, w *world.World, id int64) ([]byte, error) {
	item, holder, found := w.Item(id)
	if !found {
		return dst, fmt.Errorf("item %d: %w", id, world.ErrNotFound)
	}
	dst = appendStack(dst, item)
	return jsonscan.TextMember(dst, "holder", holder), nil
}

func appendStack(dst []byte, s world.Stack) []byte {
	dst = jsonscan.IntMember(dst, "id", s.ID)
	dst = jsonscan.TextMember(dst, "kind", s.Kind)
	dst = jsonscan.IntMember(dst, "quantity", s.Quantity)
	dst = append(jsonscan.Name(dst, "attrs"), s.Attrs...)
	dst = jsonscan.TextMember(dst, "slot", s.Slot)
	return jsonscan.IntMember(dst, "version", s.Version)
}

// pageWriter writes one page of an account.
type pageWriter struct {
	world   *world.World
	account world.Holder
	view    AccountView
	page    AccountPage

	text    []byte
	entries int
	next    *AccountCursor // set once the page is full
	err     error
}

func (p *pageWriter) hasEnded() bool { return p.next != nil || p.err != nil }

// admit counts an entry and reports true if the page has room for it, as it always has for its first entry.
// Otherwise it ends the page, and makes that entry the start of the next.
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

// namesFrom returns the distinct names that are not before first, in order.
func namesFrom(names []string, first string) []string {
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	start, _ := slices.BinarySearch(names, first)
	return names[start:]
}

func (p *pageWriter) writeContainers() {
	p.text = append(jsonscan.Name(p.text, "containers"), '{')
	id := p.account.Name()
	from := p.page.From
	switch {
	case from.InDocs:
	case p.view.Containers == nil:
		p.account.EachContainer(from.Name, p.writeContainer)
	default:
		for _, name := range namesFrom(p.view.Containers, from.Name) {
			if h, _ := p.world.Holder(id + "/" + name); name != "" && !p.writeContainer(h) {
				break
			}
		}
	}
	p.text = append(p.text, '}')
}

// writeContainer writes a named container, and reports whether the page has room for more.
func (p *pageWriter) writeContainer(h world.Holder) bool {
	name := h.Name()[len(p.account.Name())+1:]
	isContinued := name == p.page.From.Name && p.page.From.Item > 0
	if !isContinued && !p.admit(AccountCursor{Name: name}) {
		return false
	}
	p.text = append(jsonscan.Key(p.text, name), '{')
	p.writeHolder(name, h)
	p.text = append(p.text, '}')
	return !p.hasEnded()
}

func (p *pageWriter) writeHolder(name string, h world.Holder) {
	p.text = append(jsonscan.Name(p.text, "balances"), '{')
	h.EachBalance(func(currency string, amount int64) {
		p.text = jsonscan.Key(p.text, currency)
		p.text = jsonscan.AppendInt(p.text, amount)
	})
	p.text = append(p.text, '}')

	p.text = append(jsonscan.Name(p.text, "items"), '[')
	if from := p.page.From; !from.InDocs && name >= from.Name && !p.view.WithoutItems {
		var firstItem int64
		if name == from.Name {
			firstItem = from.Item
		}
		h.EachStack(firstItem, func(s world.Stack) bool { return p.writeStack(name, s) })
	}
	p.text = append(p.text, ']')

	p.text = jsonscan.Name(p.text, "capacity")
	if capacity, limited := h.Capacity(); limited {
		p.text = jsonscan.AppendInt(p.text, capacity)
	} else {
		p.text = append(p.text, "null"...)
	}
}

func (p *pageWriter) writeStack(container string, s world.Stack) bool {
	if !p.admit(AccountCursor{Name: container, Item: s.ID}) {
		return false
	}
	p.text = append(jsonscan.Comma(p.text), '{')
	p.text = append(appendStack(p.text, s), '}')
	return true
}

func (p *pageWriter) writeDocs() {
	p.text = append(jsonscan.Name(p.text, "docs"), '{')
	first := ""
	if p.page.From.InDocs {
		first = p.page.From.Name
	}
	if p.view.Docs == nil {
		p.account.EachDoc(first, p.writeDoc)
	}
	for _, name := range namesFrom(p.view.Docs, first) {
		doc, found := p.account.Doc(name)
		if found && !p.writeDoc(doc) {
			break
		}
	}
	p.text = append(p.text, '}')
}

func (p *pageWriter) writeDoc(doc world.Doc) bool {
	if !p.admit(AccountCursor{InDocs: true, Name: doc.Name}) {
		return false
	}
	p.text = append(jsonscan.Key(p.text, doc.Name), '{')
	p.text = jsonscan.IntMember(p.text, "version", doc.Version)
	p.text = append(jsonscan.Name(p.text, "value"), doc.Value...)
	p.text = append(p.text, '}')
	return true
}
