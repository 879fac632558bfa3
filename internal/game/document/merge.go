package document

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// object is a JSON object in a tree. A tree is a JSON value as encoding/json decodes it into an any, except that its
// numbers keep their digits.
type object = map[string]any

func parseTree(text []byte) (tree any, err error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	err = decoder.Decode(&tree)
	return tree, err
}

// treeOf returns the tree of a Go value's JSON.
func treeOf(value any) (any, error) {
	text, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	return parseTree(text)
}

func has(members object, name string) bool {
	_, found := members[name]
	return found
}

// merger merges one new value into a stored document.
type merger struct {
	// err is set if the merge would lose a member that the Go type does not know.
	err error
}

// merge returns the tree value, together with the members of the tree stored that the Go type does not know. It finds
// those by comparing stored with known, which is what is left of stored after a trip through that type.
func (m *merger) merge(stored, known, value any) any {
	switch value := value.(type) {
	case object:
		storedMembers, _ := stored.(object)
		knownMembers, _ := known.(object)
		return m.mergeObjects(storedMembers, knownMembers, value)
	case []any:
		storedElements, _ := stored.([]any)
		knownElements, _ := known.([]any)
		return m.mergeLists(storedElements, knownElements, value)
	}
	return value
}

func (m *merger) mergeObjects(stored, known, value object) object {
	merged := maps.Clone(value)
	for name, storedMember := range stored {
		goName := name
		if !has(known, name) && !has(value, name) {
			goName = spellingIn(name, known, value)
		}
		if goName == "" {
			merged[name] = storedMember
			continue
		}
		if !has(value, goName) {
			continue // the new value has removed it
		}

		// The member keeps the spelling that the document's other readers know it by.
		merged[name] = m.merge(storedMember, known[goName], value[goName])
		if !has(stored, goName) {
			delete(merged, goName)
		}
	}
	return merged
}

// spellingIn returns the name of a member that differs from name only in case, or "" if the objects have none.
// encoding/json reads such a member into the same field.
func spellingIn(name string, objects ...object) string {
	for _, members := range objects {
		var spellings []string
		for other := range members {
			if strings.EqualFold(name, other) {
				spellings = append(spellings, other)
			}
		}
		if len(spellings) > 0 {
			return slices.Min(spellings)
		}
	}
	return ""
}

// mergeLists finds each element of value among the stored ones, wherever it has moved to. An element has no identity
// but its content, and going by position would give one element another's members. So if an element with unknown
// members has gone and another has come, the one may have become the other, and the merge fails.
func (m *merger) mergeLists(stored, known, value []any) []any {
	positions := map[string][]int{} // by the JSON of the known element
	for i := range min(len(stored), len(known)) {
		text := textOf(known[i])
		positions[text] = append(positions[text], i)
	}

	merged := slices.Clone(value)
	isKept := make([]bool, min(len(stored), len(known)))
	hasNewElement := false
	for i, element := range value {
		text := textOf(element)
		if same := positions[text]; len(same) > 0 {
			merged[i] = m.merge(stored[same[0]], known[same[0]], element)
			positions[text] = same[1:]
			isKept[same[0]] = true
		} else {
			hasNewElement = true
		}
	}
	for i := range isKept {
		if !hasNewElement || isKept[i] {
			continue
		}
		if name := unknownMember(stored[i], known[i]); name != "" {
			m.err = fmt.Errorf("changing an element of a list would lose its member %.80q, which the type does not know: "+
				"give the type a field for that member", name)
		}
	}
	return merged
}

// unknownMember returns the name of a member, at any depth, that stored has and known lacks, or "" if there is none.
// An empty member does not count, since the type may know it and omit it.
func unknownMember(stored, known any) string {
	switch stored := stored.(type) {
	case object:
		knownMembers, _ := known.(object)
		for _, name := range slices.Sorted(maps.Keys(stored)) {
			goName := name
			if !has(knownMembers, name) {
				goName = spellingIn(name, knownMembers)
			}
			if goName == "" && !isEmpty(stored[name]) {
				return name
			}
			if inner := unknownMember(stored[name], knownMembers[goName]); inner != "" {
				return inner
			}
		}
	case []any:
		knownElements, _ := known.([]any)
		for i := range min(len(stored), len(knownElements)) {
			if inner := unknownMember(stored[i], knownElements[i]); inner != "" {
				return inner
			}
		}
	}
	return ""
}

func isEmpty(tree any) bool {
	return slices.Contains([]string{"null", "false", "0", `""`, "[]", "{}"}, textOf(tree))
}

func textOf(tree any) string {
	text, _ := json.Marshal(tree) // cannot fail: the tree has been parsed from JSON
	return string(text)
}
