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
	"net/netip"
	"net/url"
	"os"
	"strings"

	"example.com/pullet/internal/sys/fetch"
)

// noProxy, as a repository's proxy, sends its requests straight to the server.
const noProxy = "none"

func (a Access) httpClient() (*fetch.Client, error) {
	proxy, err := a.proxyFunc()
	if err != nil {
		return nil, err
	}
	settings, err := a.tlsSettings()
	if err != nil {
		return nil, err
	}
	client := fetch.NewClient(a.Timeout, proxy, settings)
	client.CheckRedirect = checkRedirect
	return client, nil
}

func checkRedirect(next *http.Request, before []*http.Request) error {
	const most = 10
	first := before[0].URL
	if len(before) >= most {
		return fmt.Errorf("it redirects more than %d times", most)
	}
	if first.Scheme == "https" && next.URL.Scheme != "https" {
		return errors.New("it redirects from https to plain http")
	}
	if !sameServer(first.String(), next.URL.String()) {
		next.Header.Del("Authorization") // net/http would pass it on to another port, or a subdomain
	}
	return nil
}

func (a Access) tlsSettings() (*tls.Config, error) {
	if a.CAFile == "" {
		return nil, nil
	}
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
	return &tls.Config{RootCAs: roots}, nil
}

func (a Access) proxyFunc() (func(*http.Request) (*url.URL, error), error) {
	switch a.Proxy {
	case "":
		return http.ProxyFromEnvironment, nil
	case noProxy:
		return nil, nil
	}
	proxy, err := url.Parse(a.Proxy)
	if err != nil || proxy.Host == "" {
		return nil, fmt.Errorf("git.proxy: %s is not a URL", Redact(a.Proxy))
	}
	exceptions := cmp.Or(os.Getenv("no_proxy"), os.Getenv("NO_PROXY"))
	return func(request *http.Request) (*url.URL, error) {
		if excepted(exceptions, request.URL) {
			return nil, nil
		}
		return proxy, nil
	}, nil
}

// excepted matches a NO_PROXY list of domains, addresses and networks. Go's own matcher would
// also except this machine, where git does not.
func excepted(list string, target *url.URL) bool {
	host := strings.TrimSuffix(strings.ToLower(target.Hostname()), ".")
	address, err := netip.ParseAddr(host)
	isAddress := err == nil
	for entry := range strings.FieldsSeq(strings.ToLower(strings.ReplaceAll(list, ",", " "))) {
		if network, err := netip.ParsePrefix(entry); err == nil && network.Contains(address) {
			return true
		}
		domain := strings.Trim(entry, "*.[]")
		if entry == "*" || domain == host || entry == strings.ToLower(target.Host) {
			return true
		}
		if !isAddress && strings.HasSuffix(host, "."+domain) {
			return true
		}
	}
	return false
}

// ErrNotFound is a download's 404.
var ErrNotFound = errors.New("not found")

// Download copies a URL to w, and refuses more than most bytes.
func (a Access) Download(ctx context.Context, address, authorization string, w io.Writer, most int64) error {
	ctx, stop := limit(ctx)
	defer stop()
	err := a.forAddress(address).download(ctx, address, authorization, w, most)
	if err == nil {
		return nil
	}
	shown, _, _ := strings.Cut(Redact(address), "?") // a query may hold a token or a signature
	return fmt.Errorf("get %s: %w", shown, a.explain(err))
}

func (a Access) download(ctx context.Context, address, authorization string, w io.Writer, most int64) error {
	client, err := a.httpClient()
	if err != nil {
		return err
	}
	defer client.Close()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	request.Header.Set("User-Agent", "pullet")
	request.Header.Set("Accept-Encoding", "identity")
	if authorization != "" {
		request.Header.Set("Authorization", authorization)
	}
	response, err := a.politely(client, request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusNotFound {
		return ErrNotFound
	}
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the server answered %s", response.Status)
	}
	n, err := io.Copy(w, io.LimitReader(response.Body, most+1))
	if n > most {
		return fmt.Errorf("it is larger than %d MiB", most>>20)
	}
	return err
}
