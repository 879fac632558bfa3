package bindings

import (
	"bytes"
	"encoding/json"
	"strings"
	"unicode"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/internal/game/contract"
)

// carriedWidth is the width at which a line of the carried schema is broken.
const carriedWidth = 112

// carriedSchema returns the JSON of what the bindings are built for. It can stand in any language's raw string, since
// it is ASCII with no backtick, dollar sign or apostrophe.
func carriedSchema(types *contract.Types) string {
	compact, _ := json.Marshal(types) // it has only strings, numbers and bools
	var out bytes.Buffer
	layOut(&out, string(compact), "")
	return escape(out.String(), func(c rune) bool { return c >= unicode.MaxASCII || strings.ContainsRune("`$'", c) })
}

// layOut writes a JSON value on the current line if it fits there, and otherwise with a line for each of its parts.
func layOut(out *bytes.Buffer, value, indent string) {
	column := out.Len() - bytes.LastIndexByte(out.Bytes(), '\n')
	if column+len(value) <= carriedWidth || (value[0] != '{' && value[0] != '[') {
		out.WriteString(value)
		return
	}
	scan := jsonscan.New(value)
	separator := value[:1]
	writePart := func(label string) {
		out.WriteString(separator + "\n  " + indent + label)
		separator = ","
		layOut(out, scan.Skip(), indent+"  ")
	}
	if value[0] == '[' {
		scan.Array(func() { writePart("") })
	} else {
		scan.Object(func(name string) { writePart(string(jsonscan.AppendText(nil, name)) + ": ") })
	}
	if separator != "," { // it has no parts
		out.WriteString(separator)
	}
	out.WriteString("\n" + indent + value[len(value)-1:])
}
