package main

import (
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

const redrawInterval = 50 * time.Millisecond

// progress shows the stages of long work on standard error, if that is a terminal.
type progress struct {
	enabled bool
	stage   string
	bar     *progressbar.ProgressBar
	drawnAt time.Time
}

func newProgress() *progress { return &progress{enabled: term.IsTerminal(int(os.Stderr.Fd()))} }

// update moves the bar, or starts a new one if the stage has changed. A stage with no total gets a spinner.
func (p *progress) update(stage string, done, total int64) {
	if !p.enabled {
		return
	}
	if stage != p.stage {
		p.finish()
		if total == 0 {
			total = -1
		}
		p.stage = stage
		p.bar = progressbar.NewOptions64(total,
			progressbar.OptionSetDescription(stage),
			progressbar.OptionSetWriter(os.Stderr),
			progressbar.OptionClearOnFinish(),
			progressbar.OptionSetRenderBlankState(true),
			progressbar.OptionSpinnerType(14))
	}
	if time.Since(p.drawnAt) >= redrawInterval {
		p.drawnAt = time.Now()
		_ = p.bar.Set64(done)
	}
}

// finish clears the bar from the terminal. A later update starts a new one.
func (p *progress) finish() {
	if p.bar != nil {
		_ = p.bar.Finish()
		p.stage = ""
		p.bar = nil
	}
}
