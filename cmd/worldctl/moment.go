package main

import (
	"errors"
	"time"
)

// moment is a flag that takes a time.
type moment struct{ *time.Time }

func (moment) Type() string { return "time" }

func (m moment) String() string {
	if m.Time == nil || m.IsZero() {
		return ""
	}
	return m.UTC().Format(time.RFC3339Nano)
}

// Set wants a zone, since a guess could be hours off. It takes the forms that logs and psql print.
func (m moment) Set(text string) (err error) {
	for _, clock := range []string{"2006-01-02T15:04:05", "2006-01-02 15:04:05", "2006-01-02T15:04", "2006-01-02 15:04"} {
		for _, zone := range []string{"Z07:00", "Z0700", "Z07", " Z07:00", " Z0700", " UTC"} {
			*m.Time, err = time.Parse(clock+zone, text)
			if err == nil {
				return nil
			}
		}
	}
	return errors.New("give a date, a time and its zone, as in 2027-01-05T14:30:00Z or 2027-01-05T15:30:00+01:00")
}
