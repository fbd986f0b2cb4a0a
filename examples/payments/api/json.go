package api

import (
	"encoding/json"
	"log/slog"
	"net/http"
)

type request interface{ valid() bool }

// decode reads the body into req. If it returns false, it has answered.
func decode(w http.ResponseWriter, r *http.Request, req request) bool {
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, 1<<16)).Decode(req); err != nil || !req.valid() {
		http.Error(w, "the body is malformed or incomplete", http.StatusBadRequest)
		return false
	}
	return true
}

// answer sends the body, or a failure if err is set.
func answer[Body any](w http.ResponseWriter, body Body, err error) {
	if err != nil {
		slog.Error("request failed", "error", err)
		http.Error(w, "internal error", http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	if err := json.NewEncoder(w).Encode(body); err != nil {
		slog.Warn("answer not delivered", "error", err)
	}
}
