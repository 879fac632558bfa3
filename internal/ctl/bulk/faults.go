package bulk

import (
	"fmt"
	"slices"
)

// maxFaults is how many faults a Report lists. The others are only counted.
const maxFaults = 20

// Fault is a reason why a row cannot be imported.
type Fault struct {
	File    string `json:"file"`
	Row     int    `json:"row"` // the line of the file, from 1
	Message string `json:"message"`

	at sourceLine
}

// String formats the fault as FILE:LINE: MESSAGE.
func (f Fault) String() string { return fmt.Sprintf("%s:%d: %s", f.File, f.Row, f.Message) }

// fault counts a fault, and lists it if it is among the first in the order of the files.
func (im *Import) fault(at sourceLine, format string, args ...any) {
	im.mu.Lock()
	defer im.mu.Unlock()
	r := &im.report
	r.FaultCount++
	i := slices.IndexFunc(r.Faults, func(f Fault) bool { return f.at.compare(at) > 0 })
	if i < 0 {
		i = len(r.Faults)
	}
	if i < maxFaults {
		fault := Fault{File: im.files[at.file], Row: int(at.line), Message: fmt.Sprintf(format, args...), at: at}
		r.Faults = slices.Insert(r.Faults, i, fault)
		r.Faults = r.Faults[:min(len(r.Faults), maxFaults)]
	}
}

// where formats a place as FILE:LINE.
func (im *Import) where(at sourceLine) string {
	return fmt.Sprintf("%s:%d", im.files[at.file], at.line)
}
