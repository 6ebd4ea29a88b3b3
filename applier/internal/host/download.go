package host

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"example.com/pullet/internal/sys/fetch"
)

// Download is a request for a file with settings of its own.
type Download struct {
	URL      string
	Header   http.Header // goes to the URL's own server alone, wherever that redirects
	Proxy    string      // "" leaves it to the environment
	Insecure bool        // any certificate will do
}

// Open streams the file. It fails if the server stalls or refuses.
func (d Download) Open(ctx context.Context) (io.ReadCloser, error) {
	origin, err := url.Parse(d.URL)
	if err != nil {
		return nil, errors.New("the address is not a valid URL") // it may hold a password
	}
	route := http.ProxyFromEnvironment
	if d.Proxy != "" {
		if !strings.Contains(d.Proxy, "://") {
			d.Proxy = "http://" + d.Proxy
		}
		proxy, err := url.Parse(d.Proxy)
		if err != nil {
			return nil, errors.New("the proxy's address is not a valid URL")
		}
		route = http.ProxyURL(proxy)
	}
	client := fetch.NewClient(stallTimeout, route, &tls.Config{InsecureSkipVerify: d.Insecure}) //nolint:gosec // only where the manifest asks
	client.Through = func(next http.RoundTripper) http.RoundTripper { return headerAdder{next, origin, d.Header} }
	own := Host{client: client}
	return own.OpenSource(ctx, d.URL)
}

type headerAdder struct {
	next   http.RoundTripper
	origin *url.URL
	header http.Header
}

func (a headerAdder) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Host == a.origin.Host && (r.URL.Scheme == a.origin.Scheme || r.URL.Scheme == "https") {
		r = r.Clone(r.Context())
		maps.Copy(r.Header, a.header)
	}
	return a.next.RoundTrip(r)
}
