package script

import (
	"log/slog"
	"strings"
	"time"

	"github.com/dop251/goja"
)

// maxLogBytes bounds a line that a script logs.
const maxLogBytes = 2000

// installGlobals adds console, and makes Date and Math.random use the handler's time and chance.
func (m *machine) installGlobals() {
	m.SetTimeSource(func() time.Time {
		m.failedAt = m.CaptureCallStack(maxFrames, nil) // a view may not read the time
		return m.handler().Now()
	})
	m.SetRandSource(func() float64 { return m.handler().Rand().Float64() })
	math := m.builtIn("Math")
	rethrow(math.Set("random", m.function(math.Get("random").Export().(native))))
	rethrow(m.Set("console", m.object(members{
		"debug": m.logger(slog.LevelDebug),
		"log":   m.logger(slog.LevelInfo),
		"info":  m.logger(slog.LevelInfo),
		"warn":  m.logger(slog.LevelWarn),
		"error": m.logger(slog.LevelError),
	})))
}

// logger returns a method of console. Outside a handler it logs nothing, since the top level runs many times.
func (m *machine) logger(level slog.Level) native {
	return func(call goja.FunctionCall) goja.Value {
		if m.inv != nil {
			m.inv.Log(level, trace(m.CaptureCallStack(maxFrames, nil)).String(), m.show(call.Arguments))
		}
		return nil
	}
}

// show returns values as one line of text.
func (m *machine) show(values []goja.Value) string {
	var parts []string
	for _, value := range values {
		text, err := jsonWriter{machine: m, isForDisplay: true}.write(value)
		if _, isObject := value.(*goja.Object); !isObject || err != nil {
			text = []byte(value.String())
		}
		parts = append(parts, string(text[:min(len(text), maxLogBytes)]))
	}
	line := strings.Join(parts, " ")
	return strings.ToValidUTF8(line[:min(len(line), maxLogBytes)], "?")
}
