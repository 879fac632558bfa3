package api

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
)

// PagePath is where a game's page is.
const PagePath = "/play"

// pagePolicy lets no script run but the page's own files, whatever a player has typed.
const pagePolicy = "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; img-src 'self' data: blob:; connect-src 'self' ws: wss:; object-src 'none'; base-uri 'none'; form-action 'none'"

// page serves a game's client for browsers.
type page struct {
	server *Server
	game   *sim.Rules

	mu sync.Mutex
	// data has been made of catalog. It is nil while the rules rest.
	catalog world.Catalog
	data    []byte
}

// ServePage adds the routes of a game's page, if it has one. It needs [Server.ServePlayers].
func (s *Server) ServePage(game *sim.Rules, guests Guests) {
	if game.Page() == nil {
		return
	}
	s.page = &page{server: s, game: game}
	s.mux.HandleFunc("GET "+PagePath+"/", s.open(PagePath, s.page.get))
	s.mux.HandleFunc("POST "+guestPath, s.open(guestPath, newDoor(s, guests).post))
}

// HasPage reports whether there is one for this world.
func (s *Server) HasPage() bool {
	if s.page == nil {
		return false
	}
	_, err := s.page.current()
	return err == nil
}

// current returns data.json, or why there is no page.
func (p *page) current() ([]byte, error) {
	var catalog world.Catalog
	if err := p.server.node.Committed.View(func(s *replay.State) error {
		catalog = s.World.Catalog()
		return nil
	}); err != nil {
		return nil, err
	}
	if catalog.Name == "" {
		return nil, &problem{http.StatusServiceUnavailable, "unavailable", "the server is starting"}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	// The same catalog shares its slices, which makes this quick.
	if !reflect.DeepEqual(catalog, p.catalog) {
		data, err := p.describe(catalog)
		if err != nil {
			return nil, fmt.Errorf("make the page's data: %w", err)
		}
		p.catalog = catalog
		p.data = data
	}
	if p.data == nil {
		return nil, &problem{http.StatusNotFound, "not_found", "this world has no page: its manifest has no zones, or none of the game's settings"}
	}
	return p.data, nil
}

func (p *page) describe(catalog world.Catalog) ([]byte, error) {
	m, err := p.game.Interpret(catalog)
	if err != nil || m.Resting || catalog.Start == "" {
		return nil, err
	}
	if p.game.Page().Data == nil {
		return []byte("{}"), nil
	}
	return json.Marshal(p.game.Page().Data(m))
}

func (p *page) get(w http.ResponseWriter, r *http.Request) error {
	data, err := p.current()
	if err != nil {
		return err
	}
	name := strings.TrimPrefix(r.URL.Path, PagePath+"/")
	if name == "" {
		name = "index.html"
	}
	if name == "data.json" {
		return servePageFile(w, r, name, bytes.NewReader(data))
	}
	missing := &problem{http.StatusNotFound, "not_found", fmt.Sprintf("the page has no file %.100q", name)}
	file, err := p.game.Page().Files.Open(name)
	if err != nil {
		return missing
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || info.IsDir() {
		return missing
	}
	if content, canSeek := file.(io.ReadSeeker); canSeek {
		return servePageFile(w, r, name, content)
	}
	// Only a file that cannot be read twice, as in a zip archive, is copied for each caller.
	if err := shareOf(r).grow(info.Size()); err != nil {
		return err
	}
	content := make([]byte, info.Size())
	if _, err := io.ReadFull(file, content); err != nil {
		return fmt.Errorf("read the page's file %s: %w", name, err)
	}
	return servePageFile(w, r, name, bytes.NewReader(content))
}

func servePageFile(w http.ResponseWriter, r *http.Request, name string, content io.ReadSeeker) error {
	sum := sha256.New()
	shareOf(r).takeTurn()
	_, err := io.Copy(sum, content)
	shareOf(r).endTurn()
	if err != nil {
		return fmt.Errorf("read the page's file %s: %w", name, err)
	}
	h := w.Header()
	h.Set("Content-Security-Policy", pagePolicy)
	h.Set("X-Content-Type-Options", "nosniff")
	// A browser asks each time, so it never runs a page of the last release.
	h.Set("Cache-Control", "no-cache")
	h.Set("ETag", fmt.Sprintf(`"%.12x"`, sum.Sum(nil)))
	http.ServeContent(w, r, name, time.Time{}, content) // which seeks back to the start
	return nil
}
