package tiled

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"compress/zlib"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"strconv"
	"strings"

	"github.com/klauspost/compress/zstd"
	"github.com/worlddb/worldd/internal/encoding/usertext"
)

// The types in this file mirror Tiled's file formats. Tilesets and templates are also read from XML, which is how the
// editor saves them by default.

type mapFile struct {
	Type, Orientation     string
	TileWidth, TileHeight float64
	Layers                []layer
	Tilesets              []tileset
}

type layer struct {
	Name, Type, Compression string
	Visible                 *bool
	OffsetX, OffsetY        float64
	Properties              properties
	block
	Chunks  []block
	Objects []object
	Layers  []layer
}

// block is a rectangle of tiles: a layer of a finite map, or a chunk of an infinite one.
type block struct {
	X, Y, Width, Height int
	Data                json.RawMessage
}

type tileset struct {
	FirstGID        uint32     `xml:"firstgid,attr"`
	Source          string     `xml:"source,attr"`
	Name            string     `xml:"name,attr"`
	TileCount       uint32     `xml:"tilecount,attr"`
	ObjectAlignment string     `xml:"objectalignment,attr"`
	Properties      properties `xml:"properties"`
	Tiles           []tile     `xml:"tile"`
}

type tile struct {
	ID uint32 `xml:"id,attr"`
	// Tiled 1.9 writes Class, and the other versions write Type.
	Type       string     `xml:"type,attr"`
	Class      string     `xml:"class,attr"`
	Properties properties `xml:"properties"`
	// ObjectGroup holds the tile's collision shapes.
	ObjectGroup struct {
		Objects []struct{} `xml:"object"`
	} `xml:"objectgroup"`
}

// object is an object of an object layer or of a template. A nil pointer means that the file leaves the member out, so
// that the object takes it from its template.
type object struct {
	ID         int64      `xml:"-"`
	Template   string     `xml:"-"`
	X, Y       float64    `xml:"-"`
	Name       *string    `xml:"name,attr"`
	Type       string     `xml:"type,attr"`
	Class      string     `xml:"class,attr"`
	GID        uint32     `xml:"gid,attr"`
	Width      *float64   `xml:"width,attr"`
	Height     *float64   `xml:"height,attr"`
	Rotation   *float64   `xml:"rotation,attr"`
	Properties properties `xml:"properties"`
	Polygon    points     `xml:"polygon"`
	Polyline   points     `xml:"polyline"`
}

// valueOr returns *p, or fallback if p is nil.
func valueOr[T any](p *T, fallback T) T {
	if p == nil {
		return fallback
	}
	return *p
}

type point struct{ X, Y float64 }

type points []point

// UnmarshalXML implements xml.Unmarshaler. The element lists its points in an attribute, as in "0,0 16,8".
func (p *points) UnmarshalXML(d *xml.Decoder, start xml.StartElement) error {
	var shape struct {
		Points string `xml:"points,attr"`
	}
	err := d.DecodeElement(&shape, &start)
	for _, pair := range strings.Fields(shape.Points) {
		var next point
		if _, err := fmt.Sscanf(pair, "%g,%g", &next.X, &next.Y); err != nil {
			return fmt.Errorf("%.40q is no point", pair)
		}
		*p = append(*p, next)
	}
	return err
}

type template struct {
	Object  object   `xml:"object"`
	Tileset *tileset `xml:"tileset"`
}

// properties holds custom properties by name. A value is a string, a bool, a float64 or, for a class, a map.
type properties map[string]any

// UnmarshalJSON implements json.Unmarshaler. It accepts a list of properties, and also the single object that Tiled
// wrote before version 1.2.
func (p *properties) UnmarshalJSON(text []byte) error {
	if text[0] != '[' {
		return json.Unmarshal(text, (*map[string]any)(p))
	}
	var list []struct {
		Name  string
		Value any
	}
	*p = properties{}
	err := json.Unmarshal(text, &list)
	for _, property := range list {
		(*p)[property.Name] = property.Value
	}
	return err
}

// UnmarshalXML implements xml.Unmarshaler.
func (p *properties) UnmarshalXML(d *xml.Decoder, start xml.StartElement) error {
	var list struct {
		Property []struct {
			Name    string     `xml:"name,attr"`
			Type    string     `xml:"type,attr"`
			Value   *string    `xml:"value,attr"`
			Text    string     `xml:",chardata"` // a string of several lines
			Members properties `xml:"properties"`
		} `xml:"property"`
	}
	*p = properties{}
	err := d.DecodeElement(&list, &start)
	for _, property := range list.Property {
		text := valueOr(property.Value, property.Text)
		(*p)[property.Name] = text
		switch property.Type {
		case "bool":
			(*p)[property.Name] = text == "true"
		case "int", "float", "object":
			number, parseErr := strconv.ParseFloat(text, 64)
			if parseErr == nil && !math.IsNaN(number) && !math.IsInf(number, 0) {
				(*p)[property.Name] = number
			}
		case "class":
			(*p)[property.Name] = map[string]any(property.Members.withDefaults(nil))
		}
	}
	return err
}

// withDefaults returns a copy of p, which is never nil, with each of the defaults that p does not set.
func (p properties) withDefaults(defaults properties) properties {
	merged := properties{}
	maps.Copy(merged, defaults)
	maps.Copy(merged, p)
	return merged
}

// decode parses a file as JSON or, if allowXML is set, as XML.
func decode(data []byte, into any, allowXML bool) error {
	text, err := usertext.Decode(data)
	if err != nil {
		return err
	}
	isXML := bytes.HasPrefix(bytes.TrimSpace(text), []byte("<"))
	if !isXML {
		return decodeJSON(text, into)
	}
	if !allowXML {
		return errors.New("it is XML: in Tiled, save it as a JSON map file (.tmj)")
	}

	decoder := xml.NewDecoder(bytes.NewReader(text))
	// The text is UTF-8 by now, whatever encoding it declares.
	decoder.CharsetReader = func(_ string, utf8 io.Reader) (io.Reader, error) { return utf8, nil }
	return decoder.Decode(into)
}

// decodeJSON is json.Unmarshal with errors that name the line.
func decodeJSON(text []byte, into any) error {
	lineAt := func(offset int64) int { return 1 + bytes.Count(text[:min(int(offset), len(text))], []byte("\n")) }
	err := json.Unmarshal(text, into)
	if syntaxErr, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("line %d: %w", lineAt(syntaxErr.Offset), err)
	}
	if typeErr, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		field := cmp.Or(strings.ToLower(typeErr.Field), "the file")
		return fmt.Errorf("line %d: %s cannot be the %s that it is; save it again with Tiled 1.2 or later",
			lineAt(typeErr.Offset), field, typeErr.Value)
	}
	return err
}

// tiles returns a block's global tile ids, row by row, with their flags.
func (b *block) tiles(compression string) (gids []uint32, err error) {
	count := b.Width * b.Height
	var text string
	if json.Unmarshal(b.Data, &text) == nil {
		gids, err = unpack(text, compression, count)
		if err != nil {
			return nil, err
		}
	} else if json.Unmarshal(b.Data, &gids) != nil {
		return nil, errors.New("its data is neither base64 nor a list of tile ids")
	}
	if len(gids) != count {
		return nil, fmt.Errorf("it is %d by %d tiles, and its data does not have %d", b.Width, b.Height, count)
	}
	return gids, nil
}

// unpack decodes tile ids from base64 text that may be compressed. It reads at most one id more than count, which is
// enough to tell that there are too many.
func unpack(text, compression string, count int) (ids []uint32, err error) {
	const idBytes = 4
	packed, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(text), ""))
	if err != nil {
		return nil, fmt.Errorf("its data is not base64: %w", err)
	}

	var r io.Reader = bytes.NewReader(packed)
	switch compression {
	case "":
	case "zlib":
		r, err = zlib.NewReader(r)
	case "gzip":
		r, err = gzip.NewReader(r)
	case "zstd":
		var z *zstd.Decoder
		z, err = zstd.NewReader(r, zstd.WithDecoderConcurrency(1))
		if err == nil {
			defer z.Close()
			r = z
		}
	default:
		return nil, fmt.Errorf("its compression %q is none of zlib, gzip and zstd", compression)
	}
	var data []byte
	if err == nil {
		data, err = io.ReadAll(io.LimitReader(r, idBytes*(int64(count)+1)))
	}
	if err != nil {
		return nil, fmt.Errorf("its data is not %s: %w", compression, err)
	}

	for ; len(data) >= idBytes; data = data[idBytes:] {
		ids = append(ids, binary.LittleEndian.Uint32(data))
	}
	return ids, nil
}
