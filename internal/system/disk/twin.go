package disk

import (
	"bytes"
	"errors"
	"io/fs"
	"path/filepath"
)

// TwinDir is the folder of a data directory that holds the twins: the second copy of each file, under the same relative
// path. A twin is always a separate file, and never a hard link to the first copy.
const TwinDir = "twins"

// Findings is the damage that a check of stored files has found.
type Findings struct {
	// Repaired is damage that has been repaired from another copy. In a check that writes nothing, it is damage that could
	// be repaired.
	Repaired []error
	// Lost is damage that affects every copy.
	Lost []error
}

// Add appends the findings of another check.
func (f *Findings) Add(other Findings) {
	f.Repaired = append(f.Repaired, other.Repaired...)
	f.Lost = append(f.Lost, other.Lost...)
}

// All returns the lost and the repaired damage in one list.
func (f Findings) All() []error { return append(f.Lost[:len(f.Lost):len(f.Lost)], f.Repaired...) }

// Pair is a small sealed file of a data directory (see Seal), together with its twin.
type Pair struct {
	FS            FS
	DataDir, Name string
}

func (p Pair) path() string     { return filepath.Join(p.DataDir, p.Name) }
func (p Pair) twinPath() string { return filepath.Join(p.DataDir, TwinDir, p.Name) }

// Write durably stores v in both files. The twin is written first, so a reader that falls back on it never gets an
// older value.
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

// Read decodes the file into v, or decodes the twin if the file is damaged or missing. If neither can be read, it
// returns the error of the first copy.
func (p Pair) Read(v any) error {
	err := ReadSealed(p.FS, p.path(), v)
	// No checksum covers the format's digit, so what looks like a newer format may be damage too.
	mayBeDamage := errors.Is(err, errNewerFormat) || IsDamage(AsDamage(p.path(), err))
	if mayBeDamage && ReadSealed(p.FS, p.twinPath(), v) == nil {
		return nil
	}
	return err
}

// Check returns the damage to either file. A twin that has not been made yet does not count as damage.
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

// Repair rewrites both files unless they already hold v. It returns the damage that they had.
func (p Pair) Repair(v any) (Findings, error) {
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
