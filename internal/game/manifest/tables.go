package manifest

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
	"github.com/worlddb/worldd/world/schema"
)

// readTables reads each [tables.NAME].
func (r *reader) readTables(doc map[string]any) []schema.Table {
	section := r.table([]string{"tables"}, doc["tables"])
	if len(section) > schema.MaxTables {
		r.fail([]string{"tables"}, "there are %d, and the limit is %d", len(section), schema.MaxTables)
		return nil
	}
	if len(section) == 0 {
		return nil
	}

	order := r.readFieldOrder()
	var tables []schema.Table
	for _, name := range slices.Sorted(maps.Keys(section)) {
		tables = append(tables, r.readTable(name, section[name], order))
	}
	return tables
}

// readTable checks the definition after each part that it adds, so that an error has the line of that part. It stops at
// the first mistake, since the indexes of a faulty field would only add misleading errors.
func (r *reader) readTable(name string, value any, order fieldOrder) schema.Table {
	key := func(more ...string) []string { return append([]string{"tables", name}, more...) }
	table := schema.Table{Name: name}
	errsBefore := len(r.errs)
	isSound := func(key []string) bool {
		err := table.Check()
		if err != nil && len(r.errs) == errsBefore {
			r.fail(key, "%s", strings.TrimPrefix(err.Error(), "the table "+name+": "))
		}
		return err == nil && len(r.errs) == errsBefore
	}

	parts := r.table(key(), value, "fields", "indexes", "unique")
	fields := r.table(key("fields"), parts["fields"])
	if !isSound(key()) {
		return table
	}
	for _, field := range order.sort(name, fields) {
		typeName, isText := fields[field].(string)
		if !isText {
			r.fail(key("fields", field), `it must be one of "text", "int", "bool", "time" and "json", with the quotes`)
		}
		table.Fields = append(table.Fields, schema.Field{Name: field, Type: schema.Type(typeName)})
		if !isSound(key("fields", field)) {
			return table
		}
	}

	for _, part := range []string{"indexes", "unique"} {
		indexes := r.table(key(part), parts[part])
		for _, index := range slices.Sorted(maps.Keys(indexes)) {
			names := r.readIndexFields(key(part, index), indexes[index])
			table.Indexes = append(table.Indexes, schema.Index{Name: index, Fields: names, Unique: part == "unique"})
			if !isSound(key(part, index)) {
				return table
			}
		}
	}
	return table
}

func (r *reader) readIndexFields(key []string, value any) (names []string) {
	list, isList := value.([]any)
	for _, element := range list {
		if name, isText := element.(string); isText {
			names = append(names, name)
		}
	}
	if !isList || len(names) < len(list) {
		r.fail(key, `it must be a list of fields, as in ["season", "-points"], where "-" means descending`)
	}
	return names
}

// fieldOrder gives each field of each table its position in the manifest's text, which decoding into maps has lost.
// The order is that of a table's columns in SQL and in exports.
type fieldOrder map[tableField]int

type tableField struct{ table, field string }

func (r *reader) readFieldOrder() fieldOrder {
	order := fieldOrder{}
	for _, src := range r.sources {
		var parser unstable.Parser
		parser.Reset(src.text)
		var header []string
		for parser.NextExpression() {
			if expression := parser.Expression(); expression.Kind == unstable.KeyValue {
				order.note(header, expression)
			} else {
				header = appendKey(nil, expression)
			}
		}
	}
	return order
}

// note records the fields that a key and its value declare. The key is within the TOML table at path.
func (order fieldOrder) note(path []string, keyValue *unstable.Node) {
	path = appendKey(slices.Clip(path), keyValue)
	if len(path) == 4 && path[0] == "tables" && path[2] == "fields" {
		order[tableField{table: path[1], field: path[3]}] = len(order)
	}
	if value := keyValue.Value(); value.Kind == unstable.InlineTable {
		for members := value.Children(); members.Next(); {
			order.note(path, members.Node())
		}
	}
}

// appendKey appends the parts of the dotted key of a header, or of a key and its value.
func appendKey(path []string, node *unstable.Node) []string {
	for parts := node.Key(); parts.Next(); {
		path = append(path, string(parts.Node().Data))
	}
	return path
}

// sort returns the names of a table's fields in the order of the text.
func (order fieldOrder) sort(table string, fields map[string]any) []string {
	return slices.SortedFunc(maps.Keys(fields), func(a, b string) int {
		return cmp.Or(order[tableField{table, a}]-order[tableField{table, b}], strings.Compare(a, b))
	})
}
