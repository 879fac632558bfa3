package api

import (
	"bytes"
	"cmp"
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

// PagePath is the path of a game's page, which is its client for browsers.
const PagePath = "/play"

// pagePolicy lets no script run but the page's own files, whatever a player has typed.
const pagePolicy = "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; img-src 'self' data: blob:; " +
	"connect-src 'self' ws: wss:; object-src 'none'; base-uri 'none'; form-action 'none'"

// page serves the files of a game's page, and data.json, which the game derives from the world's catalog.
type page struct {
	server *Server
	game   *sim.Rules

	mu      sync.Mutex
	catalog world.Catalog // the catalog from which data was made
	data    []byte        // the content of data.json, or nil if that catalog allows no page
}

// ServePage adds the routes of a game's page, if the game has one. It needs [Server.ServePlayers].
func (s *Server) ServePage(game *sim.Rules, guests GuestPolicy) {
	if game.Page() == nil {
		return
	}
	s.page = &page{server: s, game: game}
	s.mux.HandleFunc("GET "+PagePath+"/", s.anonymous(PagePath, s.page.get))
	s.mux.HandleFunc("POST "+guestPath, s.anonymous(guestPath, newGuestLogin(s, guests).post))
}

// HasPage reports whether the game has a page that works with this world's catalog.
func (s *Server) HasPage() bool {
	if s.page == nil {
		return false
	}
	_, err := s.page.currentData()
	return err == nil
}

// currentData returns the content of data.json, or an error that says why there is no page.
func (p *page) currentData() ([]byte, error) {
	var catalog world.Catalog
	err := p.server.node.Committed.View(func(state *replay.State) error {
		catalog = state.World.Catalog()
		return nil
	})
	if err != nil {
		return nil, err
	}
	if catalog.Name == "" {
		return nil, unavailable("the server is starting")
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	// Two copies of one catalog share their slices, which makes this comparison quick.
	if !reflect.DeepEqual(catalog, p.catalog) {
		data, err := p.makeData(catalog)
		if err != nil {
			return nil, fmt.Errorf("make the page's data: %w", err)
		}
		p.catalog = catalog
		p.data = data
	}
	if p.data == nil {
		return nil, notFound("this world has no page: its manifest has no zones, or none of the game's settings")
	}
	return p.data, nil
}

// makeData returns the content of data.json, or nil if the catalog has no zones or none of the game's settings.
func (p *page) makeData(catalog world.Catalog) ([]byte, error) {
	game, err := p.game.For(catalog)
	if err != nil || game.Page() == nil {
		return nil, err
	}
	manifest, err := game.Interpret(catalog)
	if err != nil || manifest.Inactive || catalog.Start == "" {
		return nil, err
	}
	dataOf := p.game.Page().Data
	if dataOf == nil {
		return []byte("{}"), nil
	}
	return json.Marshal(dataOf(manifest))
}

// get serves GET /play/FILE.
func (p *page) get(w http.ResponseWriter, r *http.Request) error {
	data, err := p.currentData()
	if err != nil {
		return err
	}
	name := cmp.Or(strings.TrimPrefix(r.URL.Path, PagePath+"/"), "index.html")
	if name == "data.json" {
		return servePageFile(w, r, name, bytes.NewReader(data))
	}

	errMissing := notFound("the page has no file %.100q", name)
	file, err := p.game.Page().Files.Open(name)
	if err != nil {
		return errMissing
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || info.IsDir() {
		return errMissing
	}
	if content, canSeek := file.(io.ReadSeeker); canSeek {
		return servePageFile(w, r, name, content)
	}

	// A file that cannot be read twice, as in a zip archive, is copied for each caller.
	if err := shareOf(r).grow(info.Size()); err != nil {
		return err
	}
	content := make([]byte, info.Size())
	if _, err := io.ReadFull(file, content); err != nil {
		return fmt.Errorf("read the page's file %s: %w", name, err)
	}
	return servePageFile(w, r, name, bytes.NewReader(content))
}

// servePageFile reads content twice: to make its ETag, and to send it.
func servePageFile(w http.ResponseWriter, r *http.Request, name string, content io.ReadSeeker) error {
	hash := sha256.New()
	shareOf(r).takeTurn()
	_, err := io.Copy(hash, content)
	shareOf(r).endTurn()
	if err != nil {
		return fmt.Errorf("read the page's file %s: %w", name, err)
	}

	header := w.Header()
	header.Set("Content-Security-Policy", pagePolicy)
	header.Set("X-Content-Type-Options", "nosniff")
	// The browser revalidates each time, so it never runs the page of an earlier release.
	header.Set("Cache-Control", "no-cache")
	header.Set("ETag", fmt.Sprintf(`"%.12x"`, hash.Sum(nil)))
	http.ServeContent(w, r, name, time.Time{}, content) // it seeks back to the start
	return nil
}
