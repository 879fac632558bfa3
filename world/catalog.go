package world

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/world/field"
	"github.com/worlddb/worldd/world/schema"
)

// Catalog is the part of a manifest that the world stores: its currencies, kinds of item, zones, maps, tables and
// settings.
type Catalog struct {
	Name       string  `json:"name"`
	Version    int64   `json:"version,string"`
	Currencies []Asset `json:"currencies"`
	Items      []Asset `json:"items"`

	Zones []ZoneSpec `json:"zones,omitempty"`
	Start string     `json:"start,omitempty"` // the zone in which new characters begin
	Maps  []MapSpec  `json:"maps,omitempty"`
	// TickRate and MaxPlayers are 0 for their defaults.
	TickRate   int64 `json:"tick_rate,omitempty,string"`
	MaxPlayers int64 `json:"max_players,omitempty,string"`
	// KeyDays is the window of dated keys, or 0 for its default.
	KeyDays int64 `json:"key_days,omitempty,string"`
	// Game is the game's own settings, as a JSON object.
	Game json.RawMessage `json:"game,omitempty"`
	// Script is nil unless the manifest names rules in TypeScript.
	Script *Script `json:"script,omitempty"`

	Tables []schema.Table `json:"tables,omitempty"`
	// LastIndexID is the highest id that an index of a table has had. It is no part of a manifest.
	LastIndexID int64 `json:"last_index_id,omitempty,string"`

	// Source and Login are no part of a manifest. Revise keeps them as they are.
	Source ManifestSource `json:"source,omitempty"`
	Login  LoginIdentity  `json:"login,omitzero"`

	// Files is what the manifest was read from. It is set only in a catalog that has just been read.
	Files *Files `json:"-"`
}

// ManifestSource says where a catalog's manifest came from. Release 1 left it empty.
type ManifestSource string

// The sources of a manifest.
const (
	SourceBinary ManifestSource = "binary"
	SourceFile   ManifestSource = "file"
	// SourceAPI is a deployment or a rollback that an admin has asked for.
	SourceAPI ManifestSource = "api"
	// SourceWatch is a deployment of a file that has been saved. The catalog's source is then SourceFile.
	SourceWatch ManifestSource = "watch"
)

// LoginIdentity names the identity provider whose subjects are the world's accounts, and says how a subject becomes an
// account's id. It is zero in a world that has never had an identity provider.
type LoginIdentity struct {
	Issuer string `json:"issuer"`
	Claim  string `json:"claim"`
	Prefix string `json:"prefix"`
	// Revision is 1 for the world's first identity, and rises with each change.
	Revision int64 `json:"revision,string"`
}

// Asset is a currency or a kind of item.
type Asset struct {
	Name string `json:"name"`
	// Max is the most that one container holds of a currency, or one stack of an item.
	Max int64 `json:"max,string"`
	// Retired marks an asset that the manifest no longer has. No more of it can be made.
	Retired bool `json:"retired,omitempty"`
}

// catalogIndex is a catalog with the position of each name in its lists. It never changes once it is built.
// Rows name an asset by its position, so a later catalog may only add to the end of each list.
type catalogIndex struct {
	Catalog
	currency, kind, zone map[string]int
	// gameTables has an element for each of Tables. Only decodeCatalog fills in these two.
	gameTables []*gameTable
	gameTable  map[string]*gameTable
}

func indexCatalog(c Catalog) *catalogIndex {
	// The copies are never nil, so the lists are never null in JSON.
	c.Currencies = append([]Asset{}, c.Currencies...)
	c.Items = append([]Asset{}, c.Items...)
	zone := make(map[string]int, len(c.Zones))
	for i, z := range c.Zones {
		zone[z.Name] = i
	}
	return &catalogIndex{Catalog: c, currency: indexAssets(c.Currencies), kind: indexAssets(c.Items), zone: zone}
}

func indexAssets(assets []Asset) map[string]int {
	positions := make(map[string]int, len(assets))
	for i, a := range assets {
		positions[a.Name] = i
	}
	return positions
}

// Catalog returns the catalog, whose lists the caller must not change. A new world's catalog has no name.
func (w *World) Catalog() Catalog { return w.catalog.Catalog }

// Revise returns the catalog that results from applying a manifest to c, and whether that differs from c.
// Assets and zones keep their positions, and those that the manifest lacks are retired.
func (c Catalog) Revise(manifest Catalog) (next Catalog, changed bool, err error) {
	if c.Name != "" && manifest.Name != c.Name {
		return c, false, fmt.Errorf("the data directory holds the world %q and the manifest describes %q: "+
			"give another --data, or correct the manifest's name", c.Name, manifest.Name)
	}

	index := indexCatalog(c)
	next = manifest
	next.Source = c.Source
	next.Login = c.Login
	next.Currencies = reviseAssets(c.Currencies, manifest.Currencies, index.currency)
	next.Items = reviseAssets(c.Items, manifest.Items, index.kind)
	next.Zones, err = reviseZones(c.Zones, manifest.Zones)
	if err != nil {
		return c, false, err
	}
	tables, err := c.tableSet().FromManifest(manifest.Tables)
	if err != nil {
		return c, false, err
	}
	next.Tables = tables.Tables
	next.LastIndexID = tables.LastIndexID
	if len(next.Currencies) > MaxCurrencies || len(next.Items) > MaxItemKinds {
		return c, false, fmt.Errorf("a world has at most %d currencies and %d kinds of item, retired ones included; "+
			"this one would have %d and %d", MaxCurrencies, MaxItemKinds, len(next.Currencies), len(next.Items))
	}

	oldJSON, _ := json.Marshal(index.Catalog) // it has been stored, so it can be marshalled
	newJSON, err := json.Marshal(indexCatalog(next).Catalog)
	return next, !slices.Equal(oldJSON, newJSON), err
}

// DeclareTables returns the catalog with the tables that the game's code declares, and whether that differs from c.
func (c Catalog) DeclareTables(declared []schema.Table) (next Catalog, changed bool, err error) {
	tables, err := c.tableSet().FromCode(declared)
	if err != nil {
		return c, false, err
	}
	next = c
	next.Tables = tables.Tables
	next.LastIndexID = tables.LastIndexID
	oldJSON, _ := json.Marshal(c.Tables) // plain values cannot fail
	newJSON, _ := json.Marshal(next.Tables)
	return next, !slices.Equal(oldJSON, newJSON), nil
}

func (c *Catalog) tableSet() schema.Set {
	return schema.Set{Tables: c.Tables, LastIndexID: c.LastIndexID}
}

// reviseAssets merges a manifest's assets into the catalog's old ones, whose positions are given by name.
func reviseAssets(old, manifest []Asset, position map[string]int) []Asset {
	merged := make([]Asset, len(old))
	for i, a := range old {
		merged[i] = Asset{Name: a.Name, Max: a.Max, Retired: true}
	}
	for _, a := range manifest {
		if i, known := position[a.Name]; known {
			merged[i] = a
		} else {
			merged = append(merged, a)
		}
	}
	return merged
}

// ExecuteCatalog makes next, which Revise returned, the working world's catalog, and appends that transaction to batch.
func (w *World) ExecuteCatalog(next Catalog, batch []byte) ([]byte, error) {
	value, err := json.Marshal(next)
	if err != nil {
		return batch, err
	}
	t := w.startTxn(nil)
	e := t.newEvent(EventCatalog)
	e.SetText(field.Value, codec.View(value))
	return t.executeInternal(e, batch)
}

func (w *World) applyCatalog(e *Event) error {
	next, err := w.catalogOf(e)
	if err != nil {
		return err
	}
	sameAsset := func(a, b Asset) bool { return a.Name == b.Name }
	sameZone := func(a, b ZoneSpec) bool { return a.Name == b.Name && a.Instance == b.Instance }
	if !isPrefix(w.catalog.Zones, next.Zones, sameZone) {
		return fmt.Errorf("the catalog drops a zone")
	}
	if !isPrefix(w.catalog.Currencies, next.Currencies, sameAsset) || !isPrefix(w.catalog.Items, next.Items, sameAsset) {
		return fmt.Errorf("the catalog drops an asset")
	}
	if err := next.tableSet().CheckFollows(w.catalog.tableSet()); err != nil {
		return err
	}
	w.planIndexWork(next)
	w.catalog = next
	w.put(catalogTable, nil, []byte(e.Text[field.Value]))
	w.dropOldChunks()
	return nil
}

// catalogOf returns the catalog that an event sets. A deployment's plan has decoded it already.
func (w *World) catalogOf(e *Event) (*catalogIndex, error) {
	if w.plannedCatalog != nil {
		return w.plannedCatalog, nil
	}
	return decodeCatalog([]byte(e.Text[field.Value]))
}

// isPrefix reports whether list begins with the elements of prefix.
func isPrefix[T any](prefix, list []T, same func(a, b T) bool) bool {
	return len(list) >= len(prefix) && slices.EqualFunc(prefix, list[:len(prefix)], same)
}

func decodeCatalog(value []byte) (*catalogIndex, error) {
	var c Catalog
	if err := json.Unmarshal(value, &c); err != nil {
		return nil, fmt.Errorf("read the catalog: %w", err)
	}
	index := indexCatalog(c)
	const maxStoredCurrencies = 1 << (8 * currencyBytes) // as many as a balance can name
	repeatsAsset := len(index.currency) != len(c.Currencies) || len(index.kind) != len(c.Items)
	if repeatsAsset || len(c.Currencies) > maxStoredCurrencies {
		return nil, fmt.Errorf("the catalog repeats an asset, or has too many")
	}
	if slices.ContainsFunc(c.Maps, func(m MapSpec) bool { return m.CellSize <= 0 }) {
		return nil, fmt.Errorf("the catalog has a map with no size of cell")
	}
	return index, index.prepareTables()
}
