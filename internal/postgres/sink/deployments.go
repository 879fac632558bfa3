package sink

import (
	"strings"
	"time"

	"github.com/worlddb/worldd/world"
)

// addDeployment adds a row of worldd.deployments.
func (ch *chunk) addDeployment(d world.Deployment) {
	var restores *int64
	if d.Restores != 0 {
		restores = &d.Restores
	}
	ch.deploymentRows = append(ch.deploymentRows, []any{
		d.Number, int64(d.Seq), time.UnixMicro(d.AtMicros), strings.Clone(d.Actor), strings.Clone(string(d.Source)),
		d.Version, strings.Clone(d.Digest), restores,
	})
}

func (ch *chunk) writeDeployments(tx *sqlTx) {
	for _, row := range ch.deploymentRows {
		tx.exec("INSERT INTO worldd.deployments VALUES ($1, $2, $3, $4, $5, $6, $7, $8)", row...)
	}
}
