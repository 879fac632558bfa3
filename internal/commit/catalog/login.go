package catalog

import (
	"crypto/sha256"
	"fmt"

	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
)

const alarmLoginMismatch = "login_mismatch"

// Login says how this node turns an identity provider's subjects into accounts. It is zero for a node that takes no
// logins.
type Login struct {
	Issuer, Claim, Prefix string
	// Replaces is the value of --login-replaces: the code of the world's present identity, if the operator means to change
	// that identity.
	Replaces string
}

// differsFrom reports whether this node would map some subject to a different account than the stored identity does.
func (l Login) differsFrom(stored world.LoginIdentity) bool {
	if l.Issuer == "" || stored.Issuer == "" {
		return false
	}
	return l.Issuer != stored.Issuer || l.Claim != stored.Claim || l.Prefix != stored.Prefix
}

// revise returns the identity that the world should have, and refuses a change that the operator has not confirmed.
func (l Login) revise(stored world.LoginIdentity) (world.LoginIdentity, error) {
	next := world.LoginIdentity{Issuer: l.Issuer, Claim: l.Claim, Prefix: l.Prefix, Revision: stored.Revision + 1}
	switch {
	case l.Issuer != "" && stored.Issuer == "":
		return next, nil
	case !l.differsFrom(stored):
		return stored, nil
	case l.Replaces == replacementCode(stored):
		return next, nil
	}
	return stored, fmt.Errorf("this world's players log in with %s, and this node has %s. "+
		"Another issuer can let strangers into their accounts, and another claim or prefix gives them empty ones. "+
		"Correct the flags, or if the change is meant, add --login-replaces %s",
		loginFlags(stored), loginFlags(next), replacementCode(stored))
}

// replacementCode returns the code that confirms a change away from an identity. It covers the revision, so a
// --login-replaces that is left in a configuration allows no later change.
func replacementCode(identity world.LoginIdentity) string {
	text := fmt.Appendf(nil, "%d %q %q %q", identity.Revision, identity.Issuer, identity.Claim, identity.Prefix)
	sum := sha256.Sum256(text)
	return fmt.Sprintf("%.4x", sum)
}

// loginFlags formats an identity as the flags that would select it.
func loginFlags(identity world.LoginIdentity) string {
	return fmt.Sprintf("--login-issuer %q --login-claim %q --login-prefix %q",
		identity.Issuer, identity.Claim, identity.Prefix)
}

// MayLogIn reports whether this node's login flags fit the world's identity, and keeps an alarm raised while they do
// not. At its start the node checked them only against its own copy of the world, which the leader may have changed
// since.
func (c *Chooser) MayLogIn() (bool, error) {
	var stored world.LoginIdentity
	err := c.Committed.View(func(state *replay.State) error {
		stored = state.World.Catalog().Login
		return nil
	})
	if err != nil {
		return false, err
	}
	return c.updateLoginAlarm(stored), nil
}

// updateLoginAlarm reports whether this node's flags fit an identity, and raises or clears the alarm to match.
func (c *Chooser) updateLoginAlarm(stored world.LoginIdentity) (fits bool) {
	if !c.config.Login.differsFrom(stored) {
		c.Alarms.Clear(alarmLoginMismatch)
		return true
	}
	cause := "its --login-replaces takes effect when it leads: run worldctl cluster transfer"
	_, err := c.config.Login.revise(stored)
	if err != nil {
		cause = err.Error()
	}
	c.Alarms.Raise(alarmLoginMismatch, "this node refuses logins, because "+cause)
	return false
}
