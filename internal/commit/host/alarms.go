package host

import (
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"
)

// EventAlarmTime is how long an alarm stays raised when it reports a past event, and not a lasting condition.
const EventAlarmTime = 24 * time.Hour

// Alarm is a condition that an operator should look into. The runbook has a section for each code.
type Alarm struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

// Alarms holds the alarms that a node has raised, at most one for each code. It is safe for concurrent use.
type Alarms struct {
	log *slog.Logger

	mu       sync.Mutex
	messages map[string]string
	// expiries has, by code, the time at which each alarm about a past event clears itself.
	expiries map[string]time.Time
}

func newAlarms(log *slog.Logger) *Alarms {
	return &Alarms{log: log, messages: map[string]string{}, expiries: map[string]time.Time{}}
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

// RaiseEvent raises an alarm about a past event, which clears itself after EventAlarmTime. Every call is logged.
func (a *Alarms) RaiseEvent(code, message string) {
	a.log.Error("ALARM: "+message, "code", code)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.messages[code] = message
	a.expiries[code] = time.Now().Add(EventAlarmTime)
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

// List returns the raised alarms in the order of their codes. The list is empty, and not nil, when all is well.
func (a *Alarms) List() []Alarm {
	a.mu.Lock()
	defer a.mu.Unlock()
	for code, end := range a.expiries {
		if time.Now().After(end) {
			delete(a.messages, code)
			delete(a.expiries, code)
		}
	}

	list := []Alarm{}
	for _, code := range slices.Sorted(maps.Keys(a.messages)) {
		list = append(list, Alarm{Code: code, Message: a.messages[code]})
	}
	return list
}
