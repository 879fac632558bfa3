package sim

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/worlddb/worldd/world"
)

// maxSteps bounds the deploy steps that a game declares.
const maxSteps = 1000

// Over says what a deploy step runs for.
type Over int

// The values of Over. A step over accounts or rows is a walk.
const (
	OverWorld    Over = iota // once, in no zone
	OverZone                 // once, in a zone of the open world
	OverAccounts             // once for each account
	OverRows                 // once for each row of a table
)

// DeployStep is work that runs once in a world's life, when rules that declare it first run there.
type DeployStep struct {
	Name string
	Over Over
	// Target is the zone of OverZone, or the table of OverRows.
	Target string
	// Run is given the account or the row's key, if the step is a walk.
	Run func(inv *Invocation, key string) error

	label string
}

func (step *DeployStep) isWalk() bool { return step.Over == OverAccounts || step.Over == OverRows }

// AddStep declares a deploy step. It runs after the steps that are already declared have finished.
func (r *Rules) AddStep(step DeployStep) {
	r.reserveName("step", step.Name)
	if len(r.steps) == maxSteps {
		Misdeclared("a game has at most %d deploy steps: remove those that have run in all of your worlds", maxSteps)
	}
	if needsTarget := step.Over == OverZone || step.Over == OverRows; needsTarget != (step.Target != "") {
		Misdeclared("the deploy step %q needs the name of its zone or its table", step.Name)
	}
	step.label = "deploy step " + step.Name
	r.steps = append(r.steps, &step)
	if step.Over == OverZone {
		r.AddCheck(step.checkZone)
	}
}

func (step *DeployStep) checkZone(m *Manifest) error {
	isTarget := func(z world.ZoneSpec) bool { return z.Name == step.Target && !z.Instance && !z.Retired }
	if !slices.ContainsFunc(m.Zones, isTarget) {
		return fmt.Errorf("the %s is for %q, which is not a zone of the open world", step.label, step.Target)
	}
	return nil
}

// StepNames returns the names of the deploy steps that run in a world with this catalog, in their order.
func (r *Rules) StepNames(catalog world.Catalog) (names []string) {
	for _, step := range r.activeIn(catalog).steps {
		names = append(names, step.Name)
	}
	return names
}

// stepRun is what a Sim remembers of its deploy steps. How far each has come is in the world.
type stepRun struct {
	finished int   // this many of the first steps are known to have finished
	failures int64 // in a row
	retryAt  time.Time
}

// DueStep returns the first deploy step that has not finished, or nil. It also returns nil in the pause after that step
// has failed, and while a restore has disabled all timers.
func (s *Sim) DueStep() *DeployStep {
	for _, step := range s.steps[s.stepRun.finished:] {
		if progress, _ := s.world.StepProgress(step.Name); progress.Finished {
			s.stepRun.finished++
			s.NoteStepSuccess() // a restore list's line may have finished a step that fails here
			continue
		}
		if s.world.IsDisabled(world.AllTimers) || s.env.Now().Before(s.stepRun.retryAt) {
			return nil
		}
		return step
	}
	return nil
}

// RunStep runs a step that is not a walk, or begins a walk. A walk with nothing to visit finishes at once.
// RunStep does nothing if the step has begun already.
func (s *Sim) RunStep(t *world.Txn, step *DeployStep) error {
	progress, begun := t.StepProgress(step.Name)
	if begun {
		return nil
	}
	switch step.Over {
	case OverAccounts:
		progress.Total = t.AccountCount()
	case OverRows:
		stats, err := t.TableStats(step.Target)
		if err != nil {
			return err
		}
		progress.Table = step.Target
		progress.Total = stats.Rows
	}
	progress.Finished = progress.Total == 0
	if err := t.RecordStep(progress); err != nil || step.isWalk() {
		return err
	}

	return s.invoke(t, scope{trusted: true}, &step.label, func(inv *Invocation) error {
		if step.Over == OverZone {
			inv.zone = inv.NamedZone(step.Target)
		}
		return step.Run(inv, "")
	})
}

// KeysAhead returns up to limit of the next accounts or rows of a walk that has begun.
func (s *Sim) KeysAhead(cold world.ColdIndex, step *DeployStep, limit int) ([]string, error) {
	walk, _ := s.world.StepProgress(step.Name)
	if !step.isWalk() || step.Target != walk.Table {
		return nil, errors.New("it has begun to walk something else: declare it as it was, or give it another name")
	}
	return s.world.KeysAhead(cold, walk, limit)
}

// Visit moves a walk's cursor to the next of its KeysAhead, and runs the step for that key unless it is new or gone.
// It does nothing if the cursor has passed the key.
func (s *Sim) Visit(t *world.Txn, step *DeployStep, key string) error {
	walk, _ := t.StepProgress(step.Name)
	if walk.Finished || key <= walk.Cursor {
		return nil
	}
	isDue, err := t.IsDueForVisit(walk, key)
	if err != nil {
		return err
	}
	walk.Cursor = key
	if isDue {
		walk.Visited++
	}
	if err := t.RecordStep(walk); err != nil || !isDue {
		return err
	}

	sc := scope{trusted: true}
	if step.Over == OverAccounts {
		sc = s.accountScope(key)
	}
	return s.invoke(t, sc, &step.label, func(inv *Invocation) error { return step.Run(inv, key) })
}

// FinishWalk finishes a walk that has no more KeysAhead.
func (s *Sim) FinishWalk(t *world.Txn, step *DeployStep) error {
	walk, _ := t.StepProgress(step.Name)
	if walk.Finished {
		return nil
	}
	walk.Finished = true
	return t.RecordStep(walk)
}

// NoteStepSuccess records that the due step has made progress, which ends a run of failures.
func (s *Sim) NoteStepSuccess() {
	if s.stepRun.failures > 0 {
		s.stepRun.failures = 0
		s.stepRun.retryAt = time.Time{}
		s.env.OnStepFailure("")
	}
}

// NoteStepFailure reports why the due step has failed, and pauses the steps. For a walk, key says where it failed.
func (s *Sim) NoteStepFailure(step *DeployStep, key string, cause error) {
	if refused, isRefusal := errors.AsType[*world.Refusal](cause); isRefusal && refused.Code == "index_not_ready" {
		return // the same deployment has added the index, which will soon be filled
	}
	origin := s.origin
	s.ReportError(step.label, cause)
	if fault, isFault := errors.AsType[*Fault](cause); isFault {
		cause = fault.Cause
	} else if origin != nil {
		cause = fmt.Errorf("%s: %w", origin, cause)
	}
	place := ""
	if key != "" {
		place = fmt.Sprintf(" for %q", key)
	}
	message := fmt.Sprintf("the %s has failed%s, and the steps after it wait: %v", step.label, place, cause)
	s.env.OnStepFailure(truncate(message, maxMessageBytes))

	s.stepRun.retryAt = s.env.Now().Add(retryDelay(s.stepRun.failures))
	s.stepRun.failures++
}

// runFirstSteps runs the due steps up to the first walk that has something to visit, and begins that walk. No caller
// has seen these rules yet. A step that cannot run now is left to the work between ticks, which can wait for the vault.
func (s *Sim) runFirstSteps() {
	s.stepRun = stepRun{}
	s.env.OnStepFailure("")
	for step := s.DueStep(); step != nil; step = s.DueStep() {
		if _, begun := s.world.StepProgress(step.Name); begun {
			return
		}
		err := s.transact(step.Name, serverActor, func(t *world.Txn) error { return s.RunStep(t, step) })
		if _, refused := errors.AsType[*world.Refusal](err); refused || errors.Is(err, ErrGameFailed) {
			s.NoteStepFailure(step, "", err)
		}
		if err != nil {
			return
		}
	}
}
