package remote

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"time"

	"example.com/pullet/internal/sys/fetch"
)

const discovery = "/info/refs?service=git-upload-pack"

func (r *Remote) overHTTP(ctx context.Context, prefixes []string, choose func(Refs) Pack) error {
	// Servers count requests, so one that is known to speak version 2 is not asked again whether it does.
	shortcut := r.access.Memory.recall(r).version2At
	l := &httpLink{Remote: r, ctx: ctx, base: cmp.Or(shortcut, r.httpAddress()), greeted: shortcut != ""}
	s := &session{link: l, prefixes: prefixes}
	err := s.converse(choose)
	if s.listed && s.version2 {
		r.access.Memory.remember(r, habits{version2At: l.base})
	}
	if shortcut == "" || s.listed {
		return err
	}
	r.access.Memory.remember(r, habits{})
	if l.answered { // the repository may have moved, or its server been replaced
		return r.overHTTP(ctx, prefixes, choose)
	}
	return err
}

func (r *Remote) httpAddress() string { return strings.TrimRight(r.endpoint.String(), "/") }

// httpLink is git's smart HTTP: see gitprotocol-http(5).
type httpLink struct {
	*Remote
	ctx      context.Context
	base     string // after any redirect
	greeted  bool
	answered bool // the server is there, and not overloaded
	client   *fetch.Client
	body     io.Closer
}

func (l *httpLink) greeting() (*packets, error) {
	var err error
	l.client, err = l.access.httpClient()
	if err != nil || l.greeted {
		return nil, err
	}
	answer, from, err := l.request(http.MethodGet, discovery, nil)
	if err != nil {
		return nil, err
	}
	if err := mustBeSmart(answer); err != nil {
		return nil, err
	}
	if moved, ok := strings.CutSuffix(from, discovery); ok {
		l.base = moved
	}
	return answer, nil
}

// mustBeSmart names what commonly answers in a git server's place.
func mustBeSmart(answer *packets) error {
	const enough = 41
	head, err := answer.from.Peek(enough)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case regexp.MustCompile(`^[0-9a-f]{4}(# service=|version |ERR )`).Match(head):
		return nil
	case len(head) == 0 || regexp.MustCompile(`^[0-9a-f]{40}\t`).Match(head):
		return errors.New("it is served as plain files, and pullet needs git's smart HTTP")
	}
	return errors.New("its answer is not git's, but perhaps a web page: check the address, and whether a proxy or a sign-in page is in the way")
}

func (l *httpLink) send(request []byte) (*packets, error) {
	answer, _, err := l.request(http.MethodPost, "/git-upload-pack", request)
	return answer, err
}

// request gives the answer, and the address that it came from in the end.
func (l *httpLink) request(method, path string, body []byte) (*packets, string, error) {
	l.closeBody()
	request, err := http.NewRequestWithContext(l.ctx, method, l.base+path, bytes.NewReader(body))
	if err != nil {
		return nil, "", err
	}
	request.Header.Set("User-Agent", "git/2.0 (pullet)") // some servers give anything else a web page
	request.Header.Set("Git-Protocol", "version=2")
	request.Header.Set("Accept-Encoding", "gzip")
	request.Header.Set("Pragma", "no-cache")
	if method == http.MethodPost {
		request.Header.Set("Content-Type", "application/x-git-upload-pack-request")
		request.Header.Set("Accept", "application/x-git-upload-pack-result")
	}
	if err := l.authorize(request); err != nil {
		return nil, "", err
	}
	response, err := l.access.politely(l.client, request) //nolint:bodyclose // closeBody does
	if err != nil {
		return nil, "", err
	}
	l.body = response.Body
	l.answered = !overloaded(response)
	if err := statusError(response); err != nil {
		return nil, "", err
	}
	var content io.Reader = response.Body
	if response.Header.Get("Content-Encoding") == "gzip" {
		content, err = gzip.NewReader(content)
		if err != nil {
			return nil, "", err
		}
	}
	return newPackets(content), response.Request.URL.String(), nil
}

func statusError(response *http.Response) error {
	switch response.StatusCode {
	case http.StatusOK:
		return nil
	case http.StatusNonAuthoritativeInfo: // as from Azure DevOps
		return errors.New("authentication required: a web page answered in git's place; set git.token_file to a valid token")
	case http.StatusUnauthorized:
		return errors.New("authentication required: set git.token_file to a valid token")
	case http.StatusForbidden:
		return errors.New("authorization failed: the token may not read this repository")
	case http.StatusNotFound:
		return errors.New("repository not found")
	}
	return fmt.Errorf("the server answered %s", response.Status)
}

func (l *httpLink) authorize(request *http.Request) error {
	switch {
	case !sameServer(l.base, l.httpAddress()): // redirected
	case l.access.TokenFile != "" && l.password == "":
		token, err := l.access.ReadSecret(l.access.TokenFile)
		if err != nil {
			return err
		}
		request.SetBasicAuth(cmp.Or(l.access.Username, l.user, "git"), token)
	case l.user != "" || l.password != "":
		request.SetBasicAuth(l.user, l.password)
	}
	return nil
}

func (l *httpLink) closeBody() {
	if l.body != nil {
		_ = l.body.Close() // only read from
		l.body = nil
	}
}

func (l *httpLink) close() {
	l.closeBody()
	if l.client != nil {
		l.client.Close() // calls are minutes apart, so an idle connection would only be a leak
	}
}

// Date gives the Date of the server's answer to a request without credentials. It is zero for any protocol but HTTP.
func (r *Remote) Date(ctx context.Context) (time.Time, error) {
	if r.endpoint.Protocol != "http" && r.endpoint.Protocol != "https" {
		return time.Time{}, nil
	}
	client, err := r.access.httpClient()
	if err != nil {
		return time.Time{}, err
	}
	defer client.Close()
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	request, err := http.NewRequestWithContext(ctx, http.MethodHead, r.httpAddress(), nil)
	if err != nil {
		return time.Time{}, err
	}
	response, err := client.Do(request)
	if err != nil {
		return time.Time{}, r.access.explain(err)
	}
	defer response.Body.Close()
	return http.ParseTime(response.Header.Get("Date"))
}
