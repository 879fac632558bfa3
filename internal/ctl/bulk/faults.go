package bulk

import (
	"fmt"
	"slices"
)

// MaxFaults are listed. The others are only counted.
const MaxFaults = 20

// Fault is a reason why a row cannot be imported.
type Fault struct {
	File    string `json:"file"`
	Row     int    `json:"row"` // the line of the file, from 1
	Message string `json:"message"`

	at place
}

func (f Fault) String() string { return fmt.Sprintf("%s:%d: %s", f.File, f.Row, f.Message) }

// fault counts a fault, and keeps it if it is among the first in the files.
func (im *Import) fault(at place, format string, args ...any) {
	im.mu.Lock()
	defer im.mu.Unlock()
	r := &im.report
	r.FaultCount++
	i := slices.IndexFunc(r.Faults, func(f Fault) bool { return f.at.compare(at) > 0 })
	if i < 0 {
		i = len(r.Faults)
	}
	if i < MaxFaults {
		r.Faults = slices.Insert(r.Faults, i, Fault{im.files[at.file], int(at.line), fmt.Sprintf(format, args...), at})
		r.Faults = r.Faults[:min(len(r.Faults), MaxFaults)]
	}
}

func (im *Import) where(at place) string { return fmt.Sprintf("%s:%d", im.files[at.file], at.line) }
