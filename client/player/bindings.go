package player

import (
	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/internal/game/contract"
)

// useBindings makes the player check each of the server's schemas against [Config.Bindings].
func (p *Player) useBindings() (err error) {
	p.misfitsChanged = make(chan struct{}, 1)
	if p.config.Bindings == "" {
		return nil
	}
	p.core.BuiltFor, err = contract.ParseTypes([]byte(p.config.Bindings))
	if err != nil {
		return invalidRequest("the bindings are not those that worldctl generate writes: %v", err)
	}
	p.core.OnMisfits = func() {
		select {
		case p.misfitsChanged <- struct{}{}:
		default:
		}
	}
	return nil
}

// Bindings returns [Config.Bindings].
func (p *Player) Bindings() string { return p.config.Bindings }

// Misfits returns the names in [Config.Bindings] that the server's schema does not fit now. Using one of them fails
// with [client.ErrSchemaMismatch], and all other names go on working.
func (p *Player) Misfits() (misfits []client.Misfit) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, misfit := range p.core.Misfits {
		misfits = append(misfits, client.Misfit(misfit))
	}
	return misfits
}

// MisfitsChanged returns a channel that receives when [Player.Misfits] has changed, at the login or later. It is never
// closed.
func (p *Player) MisfitsChanged() <-chan struct{} { return p.misfitsChanged }

// mismatch returns the error for a misfit, or nil for none.
func mismatch(misfit *contract.Misfit) error {
	if misfit == nil {
		return nil
	}
	return &client.Error{Code: client.ErrSchemaMismatch, Message: misfit.Message(), Op: -1}
}
