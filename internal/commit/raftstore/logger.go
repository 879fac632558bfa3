package raftstore

import (
	"context"
	"fmt"
	"io"
	"log/slog"

	"github.com/hashicorp/go-hclog"
)

// Logger returns a logger for Raft that writes to log. Below the level notable, it writes at debug level.
func Logger(log *slog.Logger, notable hclog.Level) hclog.Logger {
	logger := hclog.NewInterceptLogger(&hclog.LoggerOptions{Output: io.Discard, Level: hclog.Off})
	logger.RegisterSink(sink{log, notable})
	return logger
}

type sink struct {
	log     *slog.Logger
	notable hclog.Level
}

func (s sink) Accept(_ string, from hclog.Level, msg string, args ...any) {
	level := slog.LevelDebug
	if from >= s.notable {
		level = slog.LevelWarn
	}
	if !s.log.Enabled(context.Background(), level) {
		return
	}
	attrs := make([]any, len(args))
	for i, arg := range args {
		if format, ok := arg.(hclog.Format); ok {
			attrs[i] = fmt.Sprintf(fmt.Sprint(format[0]), format[1:]...)
		} else {
			attrs[i] = fmt.Sprint(arg)
		}
	}
	s.log.Log(context.Background(), level, "raft: "+msg, attrs...)
}
