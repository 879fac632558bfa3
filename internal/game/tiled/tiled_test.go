package tiled

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/worlddb/worldd/internal/geo/ground"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/world"
)

// The tiles are 1 grass, 2 rock, 3 a hill, 4 a tree with a collision shape, 5 a bridge, and 6 bare.
const (
	tilesJSON = `"name": "land", "tilecount": 6, "tiles": [{"id": 0, "type": "grass"},
		{"id": 1, "class": "rock", "properties": [{"name": "collides", "type": "bool", "value": true}]},
		{"id": 2, "type": "hill", "properties": [{"name": "height", "type": "float", "value": 1.5}]},
		{"id": 3, "type": "tree", "objectgroup": {"objects": [{"id": 1}]}},
		{"id": 4, "type": "bridge", "properties": [{"name": "wall", "type": "bool", "value": false}]}]`
	tilesXML = `<?xml version="1.0" encoding="UTF-8"?><tileset name="land" tilecount="6"><tile id="0" type="grass"/>
		<tile id="1" class="rock"><properties><property name="collides" type="bool" value="true"/></properties></tile>
		<tile id="2" type="hill"><properties><property name="height" type="float" value="1.5"/></properties></tile>
		<tile id="3" type="tree"><objectgroup><object id="1"/></objectgroup></tile></tileset>`
	inline = `{"firstgid": 1, ` + tilesJSON + `}`
)

var otherFiles = map[string]string{
	"art/land.tsj": "\ufeff{" + tilesJSON + "}", "art/land.tsx": tilesXML, "art/other.json": "{}",
	"maps/area.tx": `<template><object type="area"><polygon points="0,0 64,0 64,32.0"/></object></template>`,
	"maps/wolf.tx": `<template><object name="Grey" type="spawn" width="32" height="32"><properties>
		<property name="mob" value="wolf"/><property name="count" type="int" value="2"/></properties></object></template>`,
}

func mapOf(tileset string, layers ...string) string {
	const header = `"type": "map", "orientation": "orthogonal", "tilewidth": 16, "tileheight": 16`
	return fmt.Sprintf("{%s, \"tilesets\": [%s],\n\"layers\": [%s]}", header, tileset, strings.Join(layers, ","))
}

func tiles(data string) string {
	return `{"type": "tilelayer", "name": "floor", "width": 2, "height": 2, ` + data + `}`
}

func objects(list string) string {
	return `{"type": "objectgroup", "name": "things", "objects": [` + list + `]}`
}

func read(text string) (world.MapSpec, error) {
	return Read(func(path string) ([]byte, error) {
		if path == "maps/a.tmj" {
			return []byte(text), nil
		}
		if otherFiles[path] == "" {
			return nil, fs.ErrNotExist
		}
		return []byte(otherFiles[path]), nil
	}, "maps/a.tmj", space.Metre)
}

func mustRead(t *testing.T, text string) world.MapSpec {
	t.Helper()
	m, err := read(text)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func expectCells(t *testing.T, m world.MapSpec, want map[[2]int32]string) {
	t.Helper()
	for at, text := range want {
		p := ground.Point{X: at[0], Z: at[1]}
		c := ground.DecodeCell(m.Chunks[p.Chunk()], p.Index())
		if got := fmt.Sprintf("%s %d %t %x", c.Kind, c.Height, c.Wall, c.Tiles); got != text {
			t.Errorf("at %v: got %q, want %q", at, got, text)
		}
	}
}

// packed returns the members of a tile layer that hold the ids as compressed base64.
func packed(compression string, ids ...uint32) string {
	var data bytes.Buffer
	z, _ := zstd.NewWriter(&data)
	writers := map[string]io.WriteCloser{"zlib": zlib.NewWriter(&data), "gzip": gzip.NewWriter(&data), "zstd": z}
	if w := writers[compression]; w != nil {
		_ = binary.Write(w, binary.LittleEndian, ids)
		_ = w.Close()
	} else {
		_ = binary.Write(&data, binary.LittleEndian, ids)
	}
	encoded := base64.StdEncoding.EncodeToString(data.Bytes())
	return fmt.Sprintf(`"encoding": "base64", "compression": %q, "data": %q`, compression, encoded)
}

func TestEachWayToSaveAMapGivesTheSame(t *testing.T) {
	const list = `"data": [1, 2684354562, 3, 4]`
	clean := mustRead(t, mapOf(inline, tiles(list)))
	expectCells(t, clean, map[[2]int32]string{
		{0, 0}: "grass 0 false [{0 1}]",
		{1, 0}: "rock 0 true [{0 a0000002}]",
		{0, 1}: "hill 1500 false [{0 3}]",
		{1, 1}: "tree 0 true [{0 4}]",
		{2, 0}: " 0 false []",
	})
	const chunks = `"chunks": [{"x": -1, "y": 0, "width": 2, "height": 2, "data": [0, 1, 0, 3]},
		{"x": 1, "y": 0, "width": 1, "height": 2, "data": [2684354562, 4]}]`
	forms := map[string]string{
		"a JSON tileset": mapOf(`{"firstgid": 1, "source": "..\\art\\land.tsj"}`, tiles(list)),
		"an XML tileset": mapOf(`{"firstgid": 1, "source": "../art/land.tsx"}`, tiles(list)),
		"infinite":       mapOf(inline, tiles(chunks)),
		"in a group":     mapOf(inline, `{"type": "imagelayer"}`, `{"type": "group", "layers": [`+tiles(list)+`]}`),
		"BOM and CRLF":   "\ufeff" + strings.ReplaceAll(mapOf(inline, tiles(list)), "\n", "\r\n"),
	}
	for _, compression := range []string{"", "zlib", "gzip", "zstd"} {
		forms["base64 "+compression] = mapOf(inline, tiles(packed(compression, 1, 0xa0000002, 3, 4)))
	}
	for name, text := range forms {
		if m, err := read(text); err != nil || m.Digest != clean.Digest {
			t.Errorf("%s: %v, %x", name, err, m.Chunks)
		}
	}
}

func TestLayersLieOverEachOther(t *testing.T) {
	m := mustRead(t, mapOf(
		inline,
		tiles(`"data": [2, 2, 1, 1]`),
		tiles(`"data": [5, 6, 0, 0]`),
		`{"type": "group", "name": "hidden", "visible": false, "offsetx": -16,
			"properties": [{"name": "wall", "value": true}], "layers": [`+tiles(`"data": [0, 0, 3, 3]`)+`]}`,
		objects(`{"id": 1, "type": "wall", "x": 160, "y": 0,
			"polygon": [{"x": 0, "y": 0}, {"x": 40, "y": 0}, {"x": 0, "y": 40}]}`),
	))
	expectCells(t, m, map[[2]int32]string{
		{0, 0}:  "bridge 0 false [{0 2} {1 5}]",
		{1, 0}:  "rock 0 true [{0 2} {1 6}]",
		{-1, 1}: " 1500 true []",
		{0, 1}:  "grass 1500 true [{0 1}]",
		{1, 1}:  "grass 0 false [{0 1}]",
		{10, 0}: " 0 true []",
		{11, 0}: " 0 true []",
		{11, 1}: " 0 false []",
	})
	want := `{"layers":["floor","floor","hidden/floor"],"tilesets":[{"name":"land","firstgid":1}]}`
	if string(m.Legend) != want {
		t.Errorf("got %s", m.Legend)
	}
}

func TestALineOrAnObjectsOwnPropertyMakesWalls(t *testing.T) {
	m := mustRead(t, mapOf(
		`{"firstgid": 1, "name": "with no count"}`,
		tiles(`"data": [0, 0, 0, 9]`),
		objects(`{"width": 16, "height": 16, "properties": [{"name": "solid", "value": true}]},
			{"type": "wall", "x": 72, "y": 8,
				"polyline": [{"x": 0, "y": 0}, {"x": 0, "y": 32}, {"x": 32, "y": 32}, {"x": 32, "y": 0}]}`),
	))
	const wall, bare = " 0 true []", " 0 false []"
	expectCells(t, m, map[[2]int32]string{
		{0, 0}: wall, {4, 1}: wall, {5, 2}: wall, {6, 0}: wall,
		{5, 0}: bare, {5, 1}: bare,
	})
}

func TestObjectsCannotOutgrowTheCatalog(t *testing.T) {
	layer := fmt.Sprintf(`{"type": "objectgroup", "properties": {"a": "%s"}, "objects": [{}%s]}`,
		strings.Repeat("a", 4000), strings.Repeat(",{}", 2000))
	if _, err := read(mapOf(inline, layer)); err == nil || !strings.Contains(err.Error(), "take over 4194304 bytes") {
		t.Error(err)
	}
}

func TestObjectsLieWhereTheEditorShowsThem(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{`"class": "portal", "name": "In", "x": 8, "y": 24, "point": true`, `In portal {500 0 1500} {0 0 0} {}`},
		{
			`"type": "area", "x": 32, "y": 0, "width": 32, "height": 16, "rotation": 90`,
			` area {1500 0 1000} {1000 0 2000} {}`,
		},
		{
			`"gid": 2147483651, "x": 0, "y": 32, "width": 16, "height": 16`,
			` hill {500 0 1500} {1000 0 1000} {"height":1.5}`,
		},
		{`"template": "area.tx"`, ` area {2000 0 1000} {4000 0 2000} {}`},
		{
			`"template": "wolf.tx", "x": -32, "y": 0, "properties": [{"name": "count", "value": 5}]`,
			`Grey spawn {-1000 0 1000} {2000 0 2000} {"count":5,"mob":"wolf"}`,
		},
	} {
		o := mustRead(t, mapOf(inline, objects("{"+c.text+"}"))).Objects[0]
		if got := fmt.Sprintf("%s %s %d %d %s", o.Name, o.Class, o.Position, o.Size, o.Properties); got != c.want {
			t.Errorf("%s: got %s, want %s", c.text, got, c.want)
		}
	}
}

var badMaps = []struct{ text, wantErr string }{
	{"", "line 1: unexpected end"},
	{`<?xml version="1.0"?><map/>`, "it is XML: in Tiled, save it as a JSON map"},
	{`{"type": "tileset"}`, "it is no map"},
	{`{"orientation": "hexagonal"}`, "it is hexagonal"},
	{mapOf(inline, `{"name": 5}`), "line 6: layers.name cannot be the number"},
	{mapOf(`{"source": "gone.tsj"}`), "the tileset maps/gone.tsj: file does not exist"},
	{mapOf(`{"source": "../art/other.json"}`), "the tileset art/other.json: it is no tileset"},
	{mapOf(inline, tiles(`"data": [1, 1, 1]`)), `layer "floor": it is 2 by 2 tiles, and its data does not have 4`},
	{mapOf(inline, tiles(`"data": [1, 1, 1, 7]`)), `layer "floor": at 1, 1: the tileset "land" has no tile 6`},
	{mapOf(inline, tiles(`"data": "!"`)), `layer "floor": its data is not base64`},
	{mapOf(inline, tiles(`"data": "AAAA", "compression": "gzip"`)), `layer "floor": its data is not gzip`},
	{mapOf(inline, tiles(`"data": "AAAA", "compression": "lz4"`)), `layer "floor": its compression "lz4"`},
	{mapOf(inline, tiles(packed("zstd", make([]uint32, 1<<16)...))), `layer "floor": it is 2 by 2 tiles`},
	{mapOf(inline, tiles(`"data": [], "width": 4000000000`)), `layer "floor": it is 4000000000 by 2 tiles`},
	{mapOf(inline, tiles(`"data": [1, 1, 1, 1], "offsetx": 1e30`)), `layer "floor": at 0, 0: the tile at`},
	{
		mapOf(inline, tiles(`"properties": [{"name": "wall", "value": "yes"}]`)),
		`layer "floor": its property wall is "yes", and must have the type bool`,
	},
	{mapOf(inline, objects(`{"id": 3, "template": "gone.tx"}`)), `layer "things": object 3: the template maps/gone.tx`},
	{
		mapOf(inline, objects(`{"id": 3, "type": "wall"}`)),
		`layer "things": object 3: it is a wall, and covers the middle of no tile`,
	},
}

func TestABadMapNamesItsFileLayerAndCause(t *testing.T) {
	for _, bad := range badMaps {
		if _, err := read(bad.text); err == nil || !strings.HasPrefix(err.Error(), "maps/a.tmj: "+bad.wantErr) {
			t.Errorf("got %v, want %s", err, bad.wantErr)
		}
	}
}

func FuzzMap(f *testing.F) {
	for _, bad := range badMaps {
		f.Add(bad.text)
	}
	f.Add(mapOf(inline, tiles(packed("zlib", 1, 2, 3, 4)), objects(`{"template": "wolf.tx"}`)))
	f.Fuzz(func(t *testing.T, text string) {
		m, _ := read(text)
		for _, data := range m.Chunks {
			if cells, err := ground.Decode(data); err != nil || !bytes.Equal(ground.Encode(cells), data) {
				t.Fatalf("%x: %v", data, err)
			}
		}
	})
}
