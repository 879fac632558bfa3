package api

import (
	"cmp"
	"net/http"
	"time"
)

// patientWriter gives each write its own deadline, so that only a reader who has stopped is dropped.
type patientWriter struct {
	http.ResponseWriter
	begun bool
}

func (w *patientWriter) Write(p []byte) (int, error) {
	w.begun = true
	_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(feedWriteTimeout))
	return w.ResponseWriter.Write(p)
}

func (s *Server) getBackup(w http.ResponseWriter, r *http.Request) error {
	allowMissing, err := boolParam(r.URL.Query(), "allow_missing_blobs")
	if err := cmp.Or(err, s.catchUp(r)); err != nil {
		return err
	}
	if !s.backups.take(1) {
		return overloaded("backups")
	}
	defer s.backups.give(1)
	_ = http.NewResponseController(w).SetReadDeadline(time.Time{})
	w.Header().Set("Content-Type", "application/octet-stream")
	out := &patientWriter{ResponseWriter: w}
	err = s.node.Backup(r.Context(), out, allowMissing)
	if err != nil && out.begun {
		s.log.Error("a backup failed", "error", err)
		return nil // the file says why
	}
	return err
}
