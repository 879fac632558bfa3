package reply

import (
	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/world"
)

// AppendRow appends a row's members to the object that dst has open. Its owner is null if it has none.
func AppendRow(dst []byte, row world.Row) []byte {
	dst = jsonscan.TextMember(dst, "key", row.Key)
	dst = jsonscan.IntMember(dst, "version", row.Version)
	if row.Rank > 0 {
		dst = jsonscan.IntMember(dst, "rank", row.Rank)
	}
	dst = appendTextOrNull(dst, "owner", row.Owner)
	return append(jsonscan.Name(dst, "value"), row.Value...)
}

// AppendRowPage appends the members of a query's answer to the object that dst has open.
// Its "next" is null on the last page.
func AppendRowPage(dst []byte, page world.RowPage) []byte {
	dst = jsonscan.IntMember(dst, "count", page.Count)
	dst = appendTextOrNull(dst, "next", page.Next)
	dst = append(jsonscan.Name(dst, "rows"), '[')
	for _, row := range page.Rows {
		dst = append(jsonscan.Comma(dst), '{')
		dst = append(AppendRow(dst, row), '}')
	}
	return append(dst, ']')
}

func appendTextOrNull(dst []byte, name, text string) []byte {
	if text == "" {
		return append(jsonscan.Name(dst, name), "null"...)
	}
	return jsonscan.TextMember(dst, name, text)
}
