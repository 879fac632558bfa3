package disk

import (
	"bytes"
	"errors"
	"io/fs"
	"path/filepath"
)

// TwinDir is the folder of a data directory that holds the second copy of each file, under the same relative path.
// A twin is always another file, and never a link to the first.
const TwinDir = "twins"

// Findings is what a check of stored files has found.
type Findings struct {
	// Repaired is damage that another copy has made good, or in a check that writes nothing, can make good.
	Repaired []error
	// Lost is damage to every copy.
	Lost []error
}

// Add takes in the findings of another check.
func (f *Findings) Add(other Findings) {
	f.Repaired = append(f.Repaired, other.Repaired...)
	f.Lost = append(f.Lost, other.Lost...)
}

// All returns every piece of damage.
func (f Findings) All() []error { return append(f.Lost[:len(f.Lost):len(f.Lost)], f.Repaired...) }

// Pair is a small sealed file of a data directory, with its twin.
type Pair struct {
	FS            FS
	DataDir, Name string
}

func (p Pair) path() string     { return filepath.Join(p.DataDir, p.Name) }
func (p Pair) twinPath() string { return filepath.Join(p.DataDir, TwinDir, p.Name) }

// Write durably stores v in both files. The twin goes first, so that falling back on it never goes back in time.
func (p Pair) Write(v any) error {
	data := Seal(v)
	if err := p.writeTwin(data); err != nil {
		return err
	}
	return Replace(p.FS, p.path(), data)
}

func (p Pair) writeTwin(data []byte) error {
	if err := MkdirAll(p.FS, filepath.Dir(p.twinPath())); err != nil {
		return err
	}
	return Replace(p.FS, p.twinPath(), data)
}

// Read decodes the file, or its twin if the file is damaged or missing. If neither can be read, the error is the file's.
func (p Pair) Read(v any) error {
	err := ReadSealed(p.FS, p.path(), v)
	if (errors.Is(err, errNewer) || IsDamage(AsDamage(p.path(), err))) && ReadSealed(p.FS, p.twinPath(), v) == nil {
		return nil
	}
	return err
}

// Check returns the damage to either file. A twin that has not been made yet is no damage.
func (p Pair) Check() (found Findings) {
	var ignored struct{}
	ownErr := CheckSealed(p.FS, p.path(), &ignored)
	twinErr := ReadSealed(p.FS, p.twinPath(), &ignored)
	switch {
	case ownErr != nil && twinErr != nil:
		found.Lost = []error{ownErr}
	case ownErr != nil:
		found.Repaired = []error{ownErr}
	case twinErr != nil && !errors.Is(twinErr, fs.ErrNotExist):
		found.Repaired = []error{CheckSealed(p.FS, p.twinPath(), &ignored)}
	}
	return found
}

// Mend writes both files again unless they hold v already. It returns the damage that they had.
func (p Pair) Mend(v any) (Findings, error) {
	own, _ := ReadFile(p.FS, p.path()) // a file that cannot be read differs from v
	twin, _ := ReadFile(p.FS, p.twinPath())
	if want := Seal(v); bytes.Equal(own, want) && bytes.Equal(twin, want) {
		return Findings{}, nil
	}
	damage := p.Check().All()
	if err := p.Write(v); err != nil {
		return Findings{}, err
	}
	return Findings{Repaired: damage}, nil
}
