package engine

import "github.com/worlddb/worldd/world"

// RunEach commits one of the server's own transactions for each of the accounts. They share a wait for the log.
func (e *Epoch) RunEach(reason string, accounts []string, run func(*world.Txn, string) error) error {
	if len(accounts) == 0 {
		return nil
	}
	return e.own(len(accounts), func(i int, cold world.Cold) (err error) {
		e.open.buf, err = e.working.Run(reason, "worldd", cold, e.open.buf, func(t *world.Txn) error { return run(t, accounts[i]) })
		return err
	})
}
