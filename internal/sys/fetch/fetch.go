// Package fetch reads from servers that may stall. A transfer may take as long as it keeps moving,
// and ends once the server has been silent for too long, at any stage from the dial on.
package fetch

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"
)

// Watchdog ends a context when a server falls silent.
type Watchdog struct {
	timer   *time.Timer
	silence time.Duration
	cancel  context.CancelCauseFunc
}

// Watch starts a watchdog. The caller stops it.
func Watch(ctx context.Context, silence time.Duration) (context.Context, *Watchdog) {
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(silence, func() { cancel(fmt.Errorf("no answer for %s", silence)) })
	return ctx, &Watchdog{timer: timer, silence: silence, cancel: cancel}
}

// Feed says that the server was heard.
func (w *Watchdog) Feed() { w.timer.Reset(w.silence) }

// Stop ends the watchdog and its context.
func (w *Watchdog) Stop() {
	w.timer.Stop()
	w.cancel(nil)
}

// Client makes HTTP requests. It never unzips an answer, since a checksum is of the bytes as stored.
type Client struct {
	// CheckRedirect is as in http.Client.
	CheckRedirect func(*http.Request, []*http.Request) error
	// Through, if set, wraps the transport, and so sees each redirected request too.
	Through func(http.RoundTripper) http.RoundTripper

	silence   time.Duration
	transport *http.Transport
}

// NewClient makes a client that bears with silence for so long. Its TLS settings may be nil.
func NewClient(silence time.Duration, proxy func(*http.Request) (*url.URL, error), settings *tls.Config) *Client {
	// net/http lets a dial and a handshake outlive their request, so they need limits of their own.
	// Those come after the watchdog's, whose message is the clearer one.
	limit := 2 * silence
	return &Client{silence: silence, transport: &http.Transport{
		Proxy: proxy, TLSClientConfig: settings, DisableCompression: true,
		DialContext: (&net.Dialer{Timeout: limit}).DialContext, TLSHandshakeTimeout: limit, IdleConnTimeout: limit,
	}}
}

// Close drops the connections that are idle or still being made.
func (c *Client) Close() { c.transport.CloseIdleConnections() }

// Do sends a request, and gives the answer whatever its status. The caller closes the body.
func (c *Client) Do(request *http.Request) (*http.Response, error) {
	ctx, dog := Watch(request.Context(), c.silence)
	client := http.Client{Transport: c.transport, CheckRedirect: c.CheckRedirect}
	if c.Through != nil {
		client.Transport = c.Through(c.transport)
	}
	response, err := client.Do(request.WithContext(ctx))
	if err != nil {
		dog.Stop()
		return nil, err
	}
	dog.timer.Stop()
	response.Body = &body{ReadCloser: response.Body, dog: dog}
	return response, nil
}

// body runs the watchdog only during a read, so that a slow reader is not taken for a silent server.
type body struct {
	io.ReadCloser
	dog *Watchdog
}

func (b *body) Read(p []byte) (int, error) {
	b.dog.Feed()
	defer b.dog.timer.Stop()
	return b.ReadCloser.Read(p)
}

func (b *body) Close() error {
	defer b.dog.Stop()
	return b.ReadCloser.Close()
}
