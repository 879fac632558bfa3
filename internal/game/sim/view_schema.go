package sim

import (
	"slices"

	"github.com/worlddb/worldd/world/schema"
)

func objectSchema(properties map[string]any) map[string]any {
	return map[string]any{"type": "object", "properties": properties}
}

func stringSchema() map[string]any { return map[string]any{"type": "string"} }

// RowSchema describes the rows of a table's view. It panics if the view lists a field that is not among fields.
func RowSchema(view *View, fields []schema.Field) map[string]any {
	shown := map[string]any{}
	for _, name := range view.Members {
		i := slices.IndexFunc(fields, func(f schema.Field) bool { return f.Name == name })
		if i < 0 {
			Misdeclared("the view %q shows the field %q, which its table's type lacks", view.Name, name)
		}
		switch fields[i].Type {
		case schema.Bool:
			shown[name] = map[string]any{"type": "boolean"}
		case schema.JSON:
			shown[name] = map[string]any{}
		default:
			shown[name] = stringSchema() // the API gives an int and a time as a string
		}
	}
	row := map[string]any{"value": objectSchema(shown)}
	if view.ShowsKey {
		row["key"] = stringSchema()
	}
	if view.ShowsOwner {
		row["owner"] = stringSchema()
	}
	return objectSchema(row)
}

// ContainerSchema describes the rows of a container's view. Each has the members of a balance, or those of a stack.
func ContainerSchema(attrs []string) map[string]any {
	shown := map[string]any{}
	for _, name := range attrs {
		shown[name] = map[string]any{}
	}
	row := map[string]any{"attrs": objectSchema(shown)}
	for _, name := range []string{"currency", "amount", "id", "kind", "quantity", "slot", "version"} {
		row[name] = stringSchema()
	}
	return objectSchema(row)
}
