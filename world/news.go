package world

import (
	"slices"
	"strings"
)

// maxNews bounds what waits for a reader, in entries and bytes of notices.
const maxNews = 8 << 20

// News says which rows of a committed world have changed, for replication to read. A list may repeat itself.
type News struct {
	// Reset stands for all else: the reader begins again from the world.
	Reset bool
	// Moved have another body, and Altered may differ in anything, or be gone.
	Moved, Altered []int64
	Sessions       []string
	// Holdings are those of accounts that have a session.
	Holdings []HeldBy
	Notices  []Addressed
	Chunks   []PlacedChunk
	// Closed are instances, whose ground has gone with them.
	Closed []string

	size int
}

// HeldBy is a holding of an account.
type HeldBy struct {
	Account string
	HoldingKey
}

// Addressed is a notice. One to a group has those who were its members when it was sent.
type Addressed struct {
	Notice
	Members []int64
}

// TakeNews puts the news since the last call into n, whose memory it reuses. The first call gives a reset.
// There is one such reader, and for others the call counts as a read.
func (w *World) TakeNews(n *News) {
	clear(n.Notices)
	*n = News{Moved: n.Moved[:0], Altered: n.Altered[:0], Sessions: n.Sessions[:0], Holdings: n.Holdings[:0], Notices: n.Notices[:0], Chunks: n.Chunks[:0], Closed: n.Closed[:0]}
	if w.news == nil {
		w.news = &News{Reset: true}
	}
	*n, *w.news = *w.news, *n
}

func (w *World) report(e *event) {
	n := w.news
	n.size++
	if n.size > maxNews {
		*n = News{Reset: true, size: maxNews}
		return
	}
	switch e.kind {
	case evCatalog:
		n.Reset = true
	case evCloseInstance:
		n.Closed = append(n.Closed, strings.Clone(e.text[fZone]))
	case evEditCell, evRestoreCell, evBuild, evDemolish:
		plot, _ := decodePlot(e.text[fPlot])
		for at := range plot.Cells {
			if chunk := (PlacedChunk{e.text[fZone], at.Chunk()}); !slices.Contains(n.Chunks[max(len(n.Chunks)-9, 0):], chunk) {
				n.Chunks = append(n.Chunks, PlacedChunk{strings.Clone(chunk.Place), chunk.Point})
			}
		}
	case evMove, evHandoff:
		n.Moved = append(n.Moved, e.num[fEntity])
	case evSpawn, evDespawn, evSetComponent, evRemoveComponent, evJoinGroup, evLeaveGroup, evJoin, evLeave:
		n.Altered = append(n.Altered, e.num[fEntity])
	}
	if e.kind == evLogin || e.kind == evCommand || e.kind == evLeave {
		n.Sessions = append(n.Sessions, strings.Clone(e.text[fAccount]))
	} else if e.kind.inLedger() && w.tables[sessionTable].Len() > 0 {
		for _, field := range [...]textField{fFrom, fTo, fHolder} {
			w.reportHolder(e, e.text[field])
		}
	}
}

func (w *World) reportHolder(e *event, holder string) {
	if holder == "" {
		return
	}
	if _, playing := w.Session(accountOf(holder)); !playing {
		return
	}
	account, container, _ := strings.Cut(strings.Clone(holder), "/")
	if !e.hasNum(fItem) {
		w.news.Holdings = append(w.news.Holdings, HeldBy{account, HoldingKey{Container: container, Currency: strings.Clone(e.text[fCurrency])}})
	}
	for _, field := range [...]numField{fItem, fNewItem, fOnto} {
		if id := e.num[field]; id != 0 {
			w.news.Holdings = append(w.news.Holdings, HeldBy{account, HoldingKey{Item: id}})
		}
	}
}

func (w *World) reportNotice(notice Notice) {
	a := Addressed{Notice: notice}
	a.Target, a.Data = strings.Clone(a.Target), slices.Clone(a.Data)
	if a.Reach == ToGroup {
		a.Members = w.Members(nil, a.Target)
	}
	// One that finds no room is lost, as a notice may be.
	if size := len(a.Data) + len(a.Members) + 16; w.news.size+size < maxNews/2 {
		w.news.Notices = append(w.news.Notices, a)
		w.news.size = w.news.size + size
	}
}
