package web

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"golang.org/x/crypto/ssh"

	"example.com/pullet/internal/app/api"
	"example.com/pullet/internal/app/seat"
	"example.com/pullet/internal/sys/strictyaml"
)

// api has the page's routes. Each gives what the command of the same name prints with --json.
func (s *Server) api() http.Handler {
	mux := http.NewServeMux()
	serve := func(path string, answer func(*http.Request) (any, error)) {
		mux.HandleFunc("/api/"+path, func(w http.ResponseWriter, r *http.Request) {
			result, err := answer(r)
			reply(w, result, err)
		})
	}
	serve("seat", s.whoAmI)
	serve("fleet", func(r *http.Request) (any, error) { return api.Fleet.Call(r.Context(), s.seat.Host, api.None{}) })
	serve("rollout", func(r *http.Request) (any, error) { return api.GetRollouts.Call(r.Context(), s.seat.Host, api.None{}) })
	serve("exports", func(r *http.Request) (any, error) { return api.Exports.Call(r.Context(), s.seat.Host, api.None{}) })
	serve("changes", s.changes)
	serve("query", func(r *http.Request) (any, error) { return s.seat.Query(r.Context(), r.URL.Query().Get("q")) })
	serve("hosts/{name}/status", func(r *http.Request) (any, error) { return api.GetStatus.Call(r.Context(), s.hostOf(r), api.None{}) })
	serve("hosts/{name}/history", func(r *http.Request) (any, error) { return api.GetActivity.Call(r.Context(), s.hostOf(r), 0) })
	serve("hosts/{name}/facts", func(r *http.Request) (any, error) { return s.seat.Facts(r.Context(), r.PathValue("name")) })
	serve("hosts/{name}/reports/{id}", s.report)
	mux.HandleFunc("/api/query.csv", s.queryCSV)
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		fail(w, http.StatusNotFound, errors.New("there is no such route"))
	})
	return mux
}

func (s *Server) hostOf(r *http.Request) api.Caller { return s.seat.On(r.PathValue("name")) }

func (s *Server) whoAmI(*http.Request) (any, error) {
	answer := struct {
		Version  int    `json:"version"`
		User     string `json:"user"`
		Operator string `json:"operator"` // the key's fingerprint, or "" with none
	}{Version: 1, User: s.seat.User}
	if key, err := s.seat.Key(); err == nil {
		answer.Operator = ssh.FingerprintSHA256(key.PublicKey())
	}
	return answer, nil
}

func (s *Server) report(r *http.Request) (any, error) {
	id, err := strconv.Atoi(r.PathValue("id"))
	if err != nil || id < 0 {
		return nil, fmt.Errorf("%q is not a run's ID", r.PathValue("id"))
	}
	return api.GetReport.Call(r.Context(), s.hostOf(r), id)
}

func (s *Server) changes(r *http.Request) (any, error) {
	since := cmp.Or(r.URL.Query().Get("since"), "24h")
	window, err := strictyaml.ParseDuration(since)
	if err != nil || window <= 0 {
		return nil, fmt.Errorf("%q is not a length of time such as 30m, 12h or 7d", since)
	}
	hosts, err := s.seat.Fleet(r.Context())
	if err != nil {
		return nil, err
	}
	return s.seat.Changes(r.Context(), seat.Names(hosts), window)
}

// queryCSV says in the file's name if the answer is partial, since CSV has no other place for that.
func (s *Server) queryCSV(w http.ResponseWriter, r *http.Request) {
	result, err := s.seat.Query(r.Context(), r.URL.Query().Get("q"))
	var out bytes.Buffer
	if err == nil {
		err = seat.WriteCSV(&out, result)
	}
	if err != nil {
		fail(w, http.StatusUnprocessableEntity, err)
		return
	}
	name := "query.csv"
	if !result.Complete {
		name = fmt.Sprintf("query-partial-%d-of-%d-hosts.csv", result.Hosts-len(result.Unanswered), result.Hosts)
	}
	w.Header().Set("Content-Type", "text/csv; charset=utf-8")
	w.Header().Set("Content-Disposition", fmt.Sprintf("attachment; filename=%q", name))
	_, _ = w.Write(out.Bytes()) // the browser may have gone
}

func reply(w http.ResponseWriter, result any, err error) {
	if err != nil {
		fail(w, http.StatusUnprocessableEntity, err)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(result) // the browser may have gone
}

func fail(w http.ResponseWriter, status int, err error) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(map[string]string{"error": err.Error()}) // the browser may have gone
}
