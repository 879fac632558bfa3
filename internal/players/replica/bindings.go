package replica

import (
	"encoding/json"
	"slices"

	"github.com/worlddb/worldd/internal/game/contract"
	"github.com/worlddb/worldd/internal/players/wire"
)

// Fit holds a client to the schema that its program was built for. What does not fit is neither sent nor delivered.
type Fit struct {
	// BuiltFor is nil for a program that has no bindings.
	BuiltFor *contract.Types
	// Misfits is as of the last schema. It is replaced and never changed, and OnMisfits is then called.
	Misfits   []contract.Misfit
	OnMisfits func()

	// withdrawn has the reason for each unanswered command that no longer fits, by the command's number.
	withdrawn map[int64]contract.Misfit
}

// Misfit returns why a name does not fit, or nil if it does.
func (f *Fit) Misfit(what, name string) *contract.Misfit {
	i := slices.IndexFunc(f.Misfits, func(m contract.Misfit) bool { return m.What == what && m.Name == name })
	if i < 0 {
		return nil
	}
	return &f.Misfits[i]
}

// checkFit compares the schema that has just come with the bindings, and ends all that no longer fits.
func (c *Client) checkFit() error {
	if c.BuiltFor == nil {
		return nil
	}
	server, err := contract.ParseTypes(c.SchemaJSON)
	if err != nil {
		return err
	}
	misfits := c.BuiltFor.Misfits(server, (*contract.Named).ForPlayers)
	if !slices.Equal(misfits, c.Misfits) {
		c.Misfits = misfits
		c.OnMisfits()
	}

	for i, component := range c.Schema.Components {
		c.Schema.Components[i].Misfit = c.Misfit(contract.Component, component.Name)
	}
	for i, notice := range c.Schema.Notices {
		c.Schema.Notices[i].Misfit = c.Misfit(contract.Notice, notice.Name)
	}
	for i := range c.commands {
		if misfit := c.Misfit(contract.Command, c.commands[i].Name); misfit != nil {
			c.withdraw(&c.commands[i], *misfit)
		}
	}
	for _, q := range slices.Clone(c.queries) {
		if misfit := c.Misfit(contract.Query, q.Name); misfit != nil && q.onResult != nil {
			c.CancelQuery(q.ID)
			q.onResult(refusalJSON(contract.SchemaMismatch, misfit.Message()))
		}
	}
	for _, s := range slices.Clone(c.subscriptions) {
		if misfit := c.Misfit(contract.View, s.Name); misfit != nil {
			c.Unsubscribe(s.ID)
			s.onEnded(refusalJSON(contract.SchemaMismatch, misfit.Message()))
		}
	}
	return nil
}

// withdraw keeps a command from being sent again. Its number has to be used, so it is sent with a name that no game
// has. If the command has run already, the node repeats its answer all the same.
func (c *Client) withdraw(command *wire.Command, why contract.Misfit) {
	if c.withdrawn == nil {
		c.withdrawn = map[int64]contract.Misfit{}
	}
	c.withdrawn[command.Number] = why
	c.commandBytes -= command.Size()
	command.Name = ""
	command.Args = nil
	c.commandBytes += command.Size()
}

// fittingAnswer returns a command's answer, or what takes its place if the command has been withdrawn.
func (f *Fit) fittingAnswer(number int64, answer []byte) []byte {
	why, isWithdrawn := f.withdrawn[number]
	if !isWithdrawn {
		return answer
	}
	delete(f.withdrawn, number)
	var parsed struct{ Error *struct{} }
	if json.Unmarshal(answer, &parsed) == nil && parsed.Error != nil {
		return refusalJSON(contract.SchemaMismatch, why.Message())
	}
	return refusalJSON(contract.ResultMismatch, why.RanMessage())
}
