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
	"strconv"
	"strings"

	"github.com/klauspost/compress/zstd"
	"github.com/worlddb/worldd/internal/encoding/usertext"
)

// The types here are the files' own. Those of tilesets and templates are read from XML too, which is what the editor saves them as at first.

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
	// Version 1.9 has Class, and the others Type.
	Type        string     `xml:"type,attr"`
	Class       string     `xml:"class,attr"`
	Properties  properties `xml:"properties"`
	ObjectGroup struct {
		Objects []struct{} `xml:"object"`
	} `xml:"objectgroup"`
}

// object has pointers where one that is made from a template leaves the member out.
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

type point struct{ X, Y float64 }

type points []point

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

// properties has strings, bools, float64s, and for a class maps.
type properties map[string]any

// UnmarshalJSON also takes the object that versions before 1.2 have.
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
		text := *cmp.Or(property.Value, &property.Text)
		(*p)[property.Name] = text
		switch property.Type {
		case "bool":
			(*p)[property.Name] = text == "true"
		case "int", "float", "object":
			if n, parseErr := strconv.ParseFloat(text, 64); parseErr == nil && n-n == 0 {
				(*p)[property.Name] = n
			}
		case "class":
			(*p)[property.Name] = map[string]any(property.Members.over(nil))
		}
	}
	return err
}

// over returns the properties, with those of an outer thing where it has none of its own.
func (p properties) over(outer properties) properties {
	merged := properties{}
	maps.Copy(merged, outer)
	maps.Copy(merged, p)
	return merged
}

// decode reads a file as JSON, or if it may be, as XML.
func decode(data []byte, into any, mayBeXML bool) error {
	text, err := usertext.Decode(data)
	if err != nil {
		return err
	}
	if bytes.HasPrefix(bytes.TrimSpace(text), []byte("<")) && !mayBeXML {
		return errors.New("it is XML: in Tiled, save it as a JSON map file (.tmj)")
	}
	if bytes.HasPrefix(bytes.TrimSpace(text), []byte("<")) {
		d := xml.NewDecoder(bytes.NewReader(text))
		d.CharsetReader = func(_ string, utf8 io.Reader) (io.Reader, error) { return utf8, nil }
		return d.Decode(into)
	}
	line := func(offset int64) int { return 1 + bytes.Count(text[:min(int(offset), len(text))], []byte("\n")) }
	err = json.Unmarshal(text, into)
	if syntax, is := errors.AsType[*json.SyntaxError](err); is {
		return fmt.Errorf("line %d: %w", line(syntax.Offset), err)
	} else if wrong, is := errors.AsType[*json.UnmarshalTypeError](err); is {
		return fmt.Errorf("line %d: %s cannot be the %s that it is; save it again with Tiled 1.2 or later", line(wrong.Offset), cmp.Or(strings.ToLower(wrong.Field), "the file"), wrong.Value)
	}
	return err
}

// tiles returns a block's ids, with their flags.
func (b *block) tiles(compression string) (ids []uint32, err error) {
	count := b.Width * b.Height
	var text string
	if json.Unmarshal(b.Data, &text) != nil {
		if json.Unmarshal(b.Data, &ids) != nil {
			return nil, errors.New("its data is neither base64 nor a list of tile ids")
		}
	} else if ids, err = unpack(text, compression, count); err != nil {
		return nil, err
	}
	if len(ids) != count {
		return nil, fmt.Errorf("it is %d by %d tiles, and its data does not have %d", b.Width, b.Height, count)
	}
	return ids, nil
}

func unpack(text, compression string, count int) (ids []uint32, err error) {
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
		data, err = io.ReadAll(io.LimitReader(r, 4*int64(count)+4))
	}
	if err != nil {
		return nil, fmt.Errorf("its data is not %s: %w", compression, err)
	}
	for ; len(data) >= 4; data = data[4:] {
		ids = append(ids, binary.LittleEndian.Uint32(data))
	}
	return ids, nil
}
