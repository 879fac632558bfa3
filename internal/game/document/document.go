// Package document reads and writes an account's JSON documents as values of a Go type.
//
// A document stays plain JSON, which services can read and write too. So writing a value keeps the members that the Go
// type does not know. A document whose type has been upgraded says so in the member "@version", and a document without
// that member is at version 1.
package document

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strconv"
)

// VersionMember is the member in which a document has the version of its type.
const VersionMember = "@version"

// ErrReserved is the error of a value that has a member of its own with the name VersionMember.
var ErrReserved = errors.New("the member " + VersionMember + " is reserved")

// Type is the Go type of a document, with its upgrades. Its methods take values by pointer.
type Type struct {
	goType        reflect.Type
	newestUpgrade int
	upgrades      map[int]upgrade // by the version that they read
}

// upgrade reads a document of an earlier version.
type upgrade struct {
	goType reflect.Type // of that version
	// convert turns a value of that version into one of the current version.
	convert func(old, into any)
}

// read decodes a document into the Go type of the upgrade's version.
func (up upgrade) read(text []byte) (old any, err error) {
	old = reflect.New(up.goType).Interface()
	return old, json.Unmarshal(text, old)
}

// NewType returns a Type that is at version 1.
func NewType(goType reflect.Type) *Type { return &Type{goType: goType, upgrades: map[int]upgrade{}} }

// AddUpgrade declares how to convert documents of version from, and raises the type's own version above that.
func (t *Type) AddUpgrade(from int, old reflect.Type, convert func(old, into any)) error {
	if _, duplicate := t.upgrades[from]; duplicate || from < 1 {
		return errors.New("versions begin at 1, and each has one upgrade")
	}
	if t.goType.Kind() != reflect.Struct {
		return errors.New("the type that it is upgraded to must be a struct")
	}
	t.upgrades[from] = upgrade{goType: old, convert: convert}
	t.newestUpgrade = max(t.newestUpgrade, from)
	return nil
}

func (t *Type) version() int { return t.newestUpgrade + 1 }

// upgradeFrom returns the upgrade that reads a version. That of the current version changes nothing.
func (t *Type) upgradeFrom(version int) (upgrade, error) {
	if version == t.version() {
		assign := func(old, into any) { reflect.ValueOf(into).Elem().Set(reflect.ValueOf(old).Elem()) }
		return upgrade{goType: t.goType, convert: assign}, nil
	}
	up, found := t.upgrades[version]
	if !found {
		return up, fmt.Errorf("it is stored at version %d, and this release of the game has version %d, "+
			"with no upgrade from that", version, t.version())
	}
	return up, nil
}

// splitVersion returns a stored document without its VersionMember, and the version.
func splitVersion(stored []byte) (text []byte, version int, err error) {
	if !bytes.HasPrefix(stored, []byte("{")) || !bytes.Contains(stored, []byte(`"`+VersionMember+`":`)) {
		return stored, 1, nil
	}
	var members map[string]json.RawMessage
	if err := json.Unmarshal(stored, &members); err != nil {
		return nil, 0, err
	}
	number, found := members[VersionMember]
	if !found {
		return stored, 1, nil
	}
	version, err = strconv.Atoi(string(number))
	if err != nil {
		return nil, 0, fmt.Errorf("its %s is %.40s, which is not a whole number", VersionMember, number)
	}
	delete(members, VersionMember)
	text, err = json.Marshal(members)
	return text, version, err
}

// Read decodes a stored document, and upgrades it if it is of an earlier version.
func (t *Type) Read(stored []byte, into any) error {
	text, version, err := splitVersion(stored)
	if err != nil {
		return err
	}
	up, err := t.upgradeFrom(version)
	if err != nil {
		return err
	}
	old, err := up.read(text)
	if err == nil {
		up.convert(old, into)
	}
	return err
}

// Write returns the JSON that replaces a stored document with a value. If there is no document yet, stored is nil.
// Write fails if it cannot read the stored document, since it could not tell what to keep of it.
func (t *Type) Write(stored []byte, value any) ([]byte, error) {
	tree, err := treeOf(value)
	if err != nil {
		return nil, err
	}
	if members, _ := tree.(object); has(members, VersionMember) {
		return nil, ErrReserved
	}
	if stored != nil {
		tree, err = t.withUnknown(stored, tree)
		if err != nil {
			return nil, err
		}
	}
	if t.version() > 1 {
		members, isObject := tree.(object)
		if !isObject {
			return nil, errors.New("an upgraded document must be encoded as a JSON object")
		}
		members[VersionMember] = t.version()
	}
	return json.Marshal(tree)
}

// withUnknown returns the tree of a new value, together with what the Go type does not know of a stored document.
func (t *Type) withUnknown(stored []byte, value any) (any, error) {
	text, version, err := splitVersion(stored)
	if err != nil {
		return nil, err
	}
	merged, err := t.mergeAt(version, text, value)
	if err != nil || version == t.version() {
		return merged, err
	}

	// A member that the earlier type did not know may be one that the current type knows, and omits when it is empty.
	text, err = json.Marshal(merged)
	if err != nil {
		return nil, err
	}
	return t.mergeAt(t.version(), text, value)
}

// mergeAt merges the tree of a new value into a document of the given version.
func (t *Type) mergeAt(version int, text []byte, value any) (any, error) {
	up, err := t.upgradeFrom(version)
	if err != nil {
		return nil, err
	}
	old, err := up.read(text)
	if err != nil {
		return nil, err
	}
	known, err := treeOf(old)
	if err != nil {
		return nil, err
	}
	stored, err := parseTree(text)
	if err != nil {
		return nil, err
	}
	var m merger
	merged := m.merge(stored, known, value)
	return merged, m.err
}
