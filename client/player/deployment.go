package player

// Deployment reports that the world's manifest, maps or rules have changed. The session goes on, and the Player follows
// the change by itself. A game may want to fetch its own data again.
type Deployment struct {
	// SchemaChanged says that [Player.Schema] is different. A [Value] keeps the type with which it came, and the
	// components whose type has changed are replaced shortly.
	SchemaChanged bool
	// MapChanged says that one of the world's maps is different. If it is the player's, [Player.Ground] follows shortly.
	MapChanged bool
}

// Deployments returns a channel that receives after each deployment, including one that was made while the player was
// reconnecting. Deployments that come before the last is received are merged with it. The channel is closed when the
// session ends.
func (p *Player) Deployments() <-chan Deployment { return p.deployments }

// onDeployment passes a deployment on to the game. It needs p.mu, so nothing else sends meanwhile.
func (p *Player) onDeployment(schemaChanged, mapChanged bool) {
	var waiting Deployment
	select {
	case waiting = <-p.deployments:
	default:
	}
	p.deployments <- Deployment{
		SchemaChanged: schemaChanged || waiting.SchemaChanged,
		MapChanged:    mapChanged || waiting.MapChanged,
	}
}
