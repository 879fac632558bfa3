package host

import (
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"
)

// EventAlarmTime is how long an alarm lasts that tells of something past.
const EventAlarmTime = 24 * time.Hour

// Alarm is a condition that an operator should look into. The runbook has a section for each code.
type Alarm struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

// Alarms holds the node's present alarms, one for each code.
type Alarms struct {
	log *slog.Logger

	mu       sync.Mutex
	messages map[string]string
	// ends has when each alarm about something past will end by itself.
	ends map[string]time.Time
}

func newAlarms(log *slog.Logger) *Alarms {
	return &Alarms{log: log, messages: map[string]string{}, ends: map[string]time.Time{}}
}

// Raise sets the message of an alarm, and logs it if the alarm was not raised already.
func (a *Alarms) Raise(code, message string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if _, raised := a.messages[code]; !raised {
		a.log.Error("ALARM: "+message, "code", code)
	}
	a.messages[code] = message
}

// RaiseEvent raises an alarm that ends by itself, and logs each event.
func (a *Alarms) RaiseEvent(code, message string) {
	a.log.Error("ALARM: "+message, "code", code)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.messages[code] = message
	a.ends[code] = time.Now().Add(EventAlarmTime)
}

// Clear ends an alarm. It does nothing if the alarm is not raised.
func (a *Alarms) Clear(code string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if _, raised := a.messages[code]; raised {
		a.log.Info("an alarm has ended", "code", code)
		delete(a.messages, code)
	}
}

// List returns the present alarms in the order of their codes. The list is empty, and not nil, when all is well.
func (a *Alarms) List() []Alarm {
	a.mu.Lock()
	defer a.mu.Unlock()
	for code, end := range a.ends {
		if time.Now().After(end) {
			delete(a.messages, code)
			delete(a.ends, code)
		}
	}
	list := []Alarm{}
	for _, code := range slices.Sorted(maps.Keys(a.messages)) {
		list = append(list, Alarm{code, a.messages[code]})
	}
	return list
}
