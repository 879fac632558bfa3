package sim

import (
	"slices"

	"github.com/worlddb/worldd/world/schema"
)

func objectSchema(properties map[string]any) map[string]any {
	return map[string]any{"type": "object", "properties": properties}
}

// optional marks the schema of a member that may be left out.
func optional(member map[string]any) map[string]any {
	member["optional"] = true
	return member
}

// FieldSchema describes a field of a table. The API gives an int and a time as a string.
func FieldSchema(fieldType schema.Type) map[string]any {
	switch fieldType {
	case schema.Bool:
		return map[string]any{"type": "boolean"}
	case schema.JSON:
		return map[string]any{}
	case schema.Int:
		return map[string]any{"type": "string", "format": "int64"}
	case schema.Time:
		return map[string]any{"type": "string", "format": "date-time"}
	}
	return map[string]any{"type": "string"}
}

// RowSchema describes the rows of a table's view. It panics if the view lists a field that is not among fields.
func RowSchema(view *View, fields []schema.Field) map[string]any {
	shown := map[string]any{}
	for _, name := range view.Members {
		i := slices.IndexFunc(fields, func(f schema.Field) bool { return f.Name == name })
		if i < 0 {
			Misdeclared("the view %q shows the field %q, which its table's type lacks", view.Name, name)
		}
		shown[name] = FieldSchema(fields[i].Type)
	}
	row := map[string]any{"value": objectSchema(shown)}
	if view.ShowsKey {
		row["key"] = FieldSchema(schema.Text)
	}
	if view.ShowsOwner {
		row["owner"] = optional(FieldSchema(schema.Text))
	}
	return objectSchema(row)
}

// ContainerSchema describes the rows of a container's view. Each has the members of a balance, or those of a stack.
func ContainerSchema(attrs []string) map[string]any {
	shown := map[string]any{}
	for _, name := range attrs {
		shown[name] = optional(FieldSchema(schema.JSON))
	}
	row := map[string]any{"attrs": optional(objectSchema(shown))}
	for _, name := range []string{"currency", "kind", "slot"} {
		row[name] = optional(FieldSchema(schema.Text))
	}
	for _, name := range []string{"amount", "id", "quantity", "version"} {
		row[name] = optional(FieldSchema(schema.Int))
	}
	return objectSchema(row)
}
