package main

import (
	"errors"
	"time"
)

// timeFlag is a pflag.Value that holds a time.
type timeFlag struct{ *time.Time }

func (timeFlag) Type() string { return "time" }

func (f timeFlag) String() string {
	if f.Time == nil || f.IsZero() {
		return ""
	}
	return f.UTC().Format(time.RFC3339Nano)
}

// Set accepts the forms that logs and psql print. It requires a time zone, since a guess could be hours off.
func (f timeFlag) Set(text string) (err error) {
	layouts := []string{"2006-01-02T15:04:05", "2006-01-02 15:04:05", "2006-01-02T15:04", "2006-01-02 15:04"}
	for _, layout := range layouts {
		for _, zone := range []string{"Z07:00", "Z0700", "Z07", " Z07:00", " Z0700", " UTC"} {
			*f.Time, err = time.Parse(layout+zone, text)
			if err == nil {
				return nil
			}
		}
	}
	return errors.New("give a date, a time and its zone, as in 2027-01-05T14:30:00Z or 2027-01-05T15:30:00+01:00")
}
