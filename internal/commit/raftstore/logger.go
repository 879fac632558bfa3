package raftstore

import (
	"context"
	"fmt"
	"io"
	"log/slog"

	"github.com/hashicorp/go-hclog"
)

// Logger returns a logger for Raft that writes to log. Records at the level notable or above become warnings, and all
// others are written at debug level.
func Logger(log *slog.Logger, notable hclog.Level) hclog.Logger {
	logger := hclog.NewInterceptLogger(&hclog.LoggerOptions{Output: io.Discard, Level: hclog.Off})
	logger.RegisterSink(slogSink{log: log, notable: notable})
	return logger
}

// slogSink passes Raft's log records to a slog.Logger.
type slogSink struct {
	log     *slog.Logger
	notable hclog.Level
}

// Accept implements hclog.SinkAdapter.
func (s slogSink) Accept(_ string, from hclog.Level, msg string, args ...any) {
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
