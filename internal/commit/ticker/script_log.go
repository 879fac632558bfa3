package ticker

import (
	"context"
	"sync"
	"time"

	"github.com/worlddb/worldd/internal/game/sim"
)

// maxScriptLines is how many lines scripts may log in a second, so that a line in a system cannot fill the disk.
const maxScriptLines = 50

// scriptLog counts the lines that scripts have logged in the present second.
type scriptLog struct {
	mu    sync.Mutex
	began time.Time
	lines int
}

// count returns the number of a new line within its second, from 1.
func (l *scriptLog) count() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Since(l.began) >= time.Second {
		l.began = time.Now()
		l.lines = 0
	}
	l.lines++
	return l.lines
}

// LogForScript logs a script's line, unless scripts are logging too many. Any goroutine may call it.
func (t *Ticker) LogForScript(line sim.LogLine) {
	if stepper := t.config.Stepper; stepper != nil && stepper.OnLog != nil {
		stepper.OnLog(line)
		return
	}
	number := t.scriptLog.count()
	if number <= maxScriptLines {
		t.Log.Log(context.Background(), line.Level, line.Message, "at", line.Origin, "handler", line.Handler)
	} else if number == maxScriptLines+1 {
		t.Log.Warn("the rules log too many lines in a second, so some are left out", "at", line.Origin)
	}
}
