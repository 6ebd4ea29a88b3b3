package remote

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/transport"
	githttp "github.com/go-git/go-git/v5/plumbing/transport/http"
)

func (a Access) httpClient() (*http.Client, error) {
	// Calls are minutes apart, so an idle connection would only be a leak.
	t := &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true}
	if a.Proxy != "" {
		proxy, err := url.Parse(a.Proxy)
		if err != nil || proxy.Host == "" {
			return nil, fmt.Errorf("git.proxy: %s is not a URL", Redact(a.Proxy))
		}
		t.Proxy = http.ProxyURL(proxy)
	}
	if a.CAFile != "" {
		pem, err := os.ReadFile(a.CAFile)
		if err != nil {
			return nil, fmt.Errorf("git.ca_file: %w", err)
		}
		roots, err := x509.SystemCertPool()
		if err != nil {
			roots = x509.NewCertPool()
		}
		if !roots.AppendCertsFromPEM(bytes.TrimPrefix(pem, []byte("\ufeff"))) {
			return nil, fmt.Errorf("git.ca_file: %s holds no PEM certificate", a.CAFile)
		}
		t.TLSClientConfig = &tls.Config{RootCAs: roots}
	}
	return &http.Client{Transport: t}, nil
}

func (r *Remote) httpSession() (transport.UploadPackSession, error) {
	client, err := r.access.httpClient()
	if err != nil {
		return nil, err
	}
	var auth transport.AuthMethod
	switch {
	case r.access.TokenFile != "" && r.password == "" && r.onOriginServer():
		token, err := r.access.ReadSecret(r.access.TokenFile)
		if err != nil {
			return nil, err
		}
		auth = &githttp.BasicAuth{Username: cmp.Or(r.access.Username, r.user, "git"), Password: token}
	case r.user != "" || r.password != "":
		auth = &githttp.BasicAuth{Username: r.user, Password: r.password}
	}
	endpoint := *r.endpoint // a redirect rewrites it
	return githttp.NewClient(client).NewUploadPackSession(&endpoint, auth)
}

func (r *Remote) onOriginServer() bool {
	origin, err := transport.NewEndpoint(r.access.Origin)
	return err == nil && origin.Protocol == r.endpoint.Protocol && origin.Host == r.endpoint.Host && origin.Port == r.endpoint.Port
}

// ErrNotFound is a download's 404.
var ErrNotFound = errors.New("not found")

// Download copies a URL to w, and refuses more than limit bytes.
func (a Access) Download(ctx context.Context, address, authorization string, w io.Writer, limit int64) error {
	ctx, dog, stop := watch(ctx, a.Timeout)
	defer stop()
	err := a.download(ctx, dog, address, authorization, w, limit)
	if err == nil {
		return nil
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err // its text has the URL's user name
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	shown, _, _ := strings.Cut(Redact(address), "?") // a query may hold a token or a signature
	return fmt.Errorf("get %s: %w", shown, err)
}

func (a Access) download(ctx context.Context, dog *watchdog, address, authorization string, w io.Writer, limit int64) error {
	client, err := a.httpClient()
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	request.Header.Set("User-Agent", "pullet")
	request.Header.Set("Accept-Encoding", "identity") // a checksum is of the bytes as stored
	if authorization != "" {
		request.Header.Set("Authorization", authorization)
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusNotFound {
		return ErrNotFound
	} else if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the server answered %s", response.Status)
	}
	n, err := io.Copy(w, io.LimitReader(dog.reader(response.Body), limit+1))
	if n > limit {
		return fmt.Errorf("it is larger than %d MiB", limit>>20)
	}
	return err
}
