package web

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"example.com/pullet/internal/app/api"
	"example.com/pullet/internal/app/seat"
	"example.com/pullet/mesh"
)

// serveFleet serves the page for a made-up fleet, in which one host in forty is in some trouble.
func serveFleet(t testing.TB, size int, o Options) *Server {
	t.Helper()
	survey := api.Survey{Version: 1, Problems: []string{}, Mesh: &mesh.Health{Warm: true}}
	for i := range size {
		h := mesh.Host{Name: fmt.Sprintf("web%d.dc%d.example.test", i, i%3)}
		h.Status = mesh.Status{State: mesh.OK, Branch: "production", AppliedCommit: strings.Repeat("c0ffee12"[i*2/size*4:][:4], 10), Since: time.Now().Add(-time.Duration(i) * time.Minute)}
		switch i * 37 % 160 {
		case 1:
			h.State, h.Error = mesh.Failed, "Package[nginx]: E: Unable to locate package nginx (file: manifests/site.pp, line: 12)"
		case 2:
			h.State, h.LastState, h.Silence = mesh.Silent, mesh.OK, "out of reach"
		case 3:
			h.State, h.Pause = mesh.Paused, "by root: replacing a disk"
		case 4:
			h.State, h.Error = mesh.Stale, "git cannot be reached"
		}
		survey.Hosts = append(survey.Hosts, h)
	}
	routes := &api.Mux{}
	api.Fleet.Serve(routes, func(context.Context, api.None) (api.Survey, error) { return survey, nil })
	o.Listen = "127.0.0.1:0"
	server, err := Listen(&seat.Seat{Host: routes, Key: func() (ssh.Signer, error) { return nil, errors.New("no key") }}, o)
	if err != nil {
		t.Fatal(err)
	}
	go func() { _ = server.Serve(t.Context()) }()
	return server
}

func fetch(t *testing.T, s *Server, method, path string, header ...string) (status int, headers http.Header, body string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, "http://"+s.url.Host+path, nil)
	if err != nil {
		t.Fatal(err)
	}
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	data, _ := io.ReadAll(response.Body)
	return response.StatusCode, response.Header, string(data)
}

func TestNothingUnderAPIAnswersWithoutTheToken(t *testing.T) {
	s := serveFleet(t, 3, Options{})
	for _, path := range []string{
		"/api/fleet", "/api/seat", "/api/rollout", "/api/exports", "/api/changes", "/api/query?q=nodes{}", "/api/query.csv?q=nodes{}", "/api/hosts/a/facts",
		"/api/hosts/a/status", "/api/hosts/a/history", "/api/hosts/a/reports/1", "/api/", "/api/unknown", "//api/fleet", "/x/../api/fleet",
		"/api/fleet?token=", "/api/fleet?token=" + s.token[1:],
	} {
		status, _, body := fetch(t, s, http.MethodGet, path, "Authorization", "Bearer ", "Cookie", "token="+s.token)
		if status != http.StatusUnauthorized || strings.Contains(body, "example.test") {
			t.Errorf("%s: %d %s", path, status, body)
		}
	}
	for _, way := range [][]string{
		{"/api/fleet", "Authorization", "Bearer " + s.token},
		{"/api/fleet", "X-Pullet-Token", s.token, "Authorization", "Basic b2YgYSBwcm94eQ=="},
		{"/api/fleet?token=" + s.token},
	} {
		if status, _, body := fetch(t, s, http.MethodGet, way[0], way[1:]...); status != http.StatusOK || !strings.Contains(body, "web0.dc0") {
			t.Errorf("%q: %d %s", way, status, body)
		}
	}
	if address, _ := url.Parse(s.URL()); address.Query().Get("token") != s.token || s.token == serveFleet(t, 0, Options{}).token {
		t.Errorf("the address is %s", s.URL())
	}
}

func TestHostHeaderAndMethod(t *testing.T) {
	s := serveFleet(t, 1, Options{Names: []string{"fleet.example.test"}})
	for name, want := range map[string]int{
		"localhost:9000": http.StatusOK, "[::1]:9000": http.StatusOK, "Fleet.example.test": http.StatusOK,
		"other.example.test": http.StatusForbidden, "localhost.example.test": http.StatusForbidden, "192.0.2.1": http.StatusForbidden,
	} {
		for _, path := range []string{"/", "/api/fleet?token=" + s.token} {
			if status, _, _ := fetch(t, s, http.MethodGet, path, "Host", name); status != want {
				t.Errorf("%s%s: %d, want %d", name, path, status, want)
			}
		}
	}
	status, headers, _ := fetch(t, s, http.MethodPost, "/api/fleet?token="+s.token)
	if status != http.StatusMethodNotAllowed || !strings.HasPrefix(headers.Get("Content-Security-Policy"), "default-src 'none'") {
		t.Errorf("POST: %d, %v", status, headers)
	}
}

func TestFilesNameNothingOutside(t *testing.T) {
	outside := regexp.MustCompile(`(https?:)?//[\w.-]+\.\w+/?`)
	err := fs.WalkDir(static, "static", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := static.ReadFile(path)
		text := strings.ReplaceAll(string(data), `xmlns="http://www.w3.org/2000/svg"`, "")
		if found := outside.FindString(text); found != "" {
			t.Errorf("%s names %s", path, found)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
