package api

import (
	"cmp"
	"net/http"
	"time"
)

// deadlineWriter gives each write a deadline of its own, so that only a caller who has stopped reading is dropped.
type deadlineWriter struct {
	http.ResponseWriter
	hasBegun bool
}

// Write implements [io.Writer].
func (w *deadlineWriter) Write(p []byte) (int, error) {
	w.hasBegun = true
	_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(streamWriteTimeout))
	return w.ResponseWriter.Write(p)
}

// getBackup serves GET /v1/backup.
func (s *Server) getBackup(w http.ResponseWriter, r *http.Request) error {
	allowMissing, err := boolParam(r.URL.Query(), "allow_missing_blobs")
	if err := cmp.Or(err, s.catchUp(r)); err != nil {
		return err
	}
	if !s.backups.tryAcquire(1) {
		return overloaded("backups")
	}
	defer s.backups.release(1)

	_ = http.NewResponseController(w).SetReadDeadline(time.Time{})
	w.Header().Set("Content-Type", "application/octet-stream")
	out := &deadlineWriter{ResponseWriter: w}
	err = s.node.Backup(r.Context(), out, allowMissing)
	if err != nil && out.hasBegun {
		s.log.Error("a backup failed", "error", err)
		return nil // the backup file itself records the failure
	}
	return err
}
