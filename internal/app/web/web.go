// Package web serves the fleet's page: static files from the binary, and the JSON that they read.
//
// Nothing here can change a host. The page is in static/, as plain JavaScript with JSDoc
// types; ./check lints and type-checks it. It builds every node itself, so no host's text is ever markup.
package web

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"time"

	"example.com/pullet/internal/app/seat"
	"example.com/pullet/internal/diag"
)

// DefaultAddress is on loopback, next to the mesh's port.
const DefaultAddress = "127.0.0.1:7947"

//go:embed static
var static embed.FS

// Options says where and to whom the page is served. The zero value is loopback, with a random token.
type Options struct {
	Listen            string
	Names             []string // for the Host header, besides this machine's own
	Token             string
	CertFile, KeyFile string
	Log               diag.Log
}

// Server is the page, listening.
type Server struct {
	seat     *seat.Seat
	listener net.Listener
	token    string
	names    []string
	url      url.URL
}

// Listen binds the address. Serve must follow.
func Listen(s *seat.Seat, o Options) (*Server, error) {
	server := &Server{seat: s, token: cmp.Or(o.Token, strings.ToLower(rand.Text())), names: append([]string{"localhost"}, o.Names...)}
	var secure *tls.Config
	if o.CertFile != "" {
		certificate, err := tls.LoadX509KeyPair(o.CertFile, o.KeyFile)
		if err != nil {
			return nil, fmt.Errorf("read the certificate: %w", err)
		}
		secure = &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}
		server.names = append(server.names, certificate.Leaf.DNSNames...)
	}
	listener, err := net.Listen("tcp", cmp.Or(o.Listen, DefaultAddress))
	if err != nil && o.Listen == "" {
		listener, err = net.Listen("tcp", "127.0.0.1:0")
	}
	if err != nil {
		return nil, fmt.Errorf("--listen: %w", err)
	}
	bound := listener.Addr().(*net.TCPAddr).AddrPort()
	host := publicName(o.Listen, bound.Addr())
	server.names = append(server.names, host)
	server.listener = listener
	server.url = url.URL{Scheme: "http", Host: net.JoinHostPort(host, fmt.Sprint(bound.Port())), Path: "/", RawQuery: "token=" + url.QueryEscape(server.token)}
	if secure != nil {
		server.listener = tls.NewListener(listener, secure)
		server.url.Scheme = "https"
	} else if !bound.Addr().IsLoopback() {
		o.Log.Printf(diag.Warning, "The token and the reports will cross the network unencrypted; --tls-cert or a proxy prevents that")
	}
	return server, nil
}

// publicName is what a browser should call this server.
func publicName(listen string, bound netip.Addr) string {
	if bound.IsUnspecified() {
		name, _ := os.Hostname()
		return cmp.Or(name, "localhost")
	}
	asked, _, _ := net.SplitHostPort(listen)
	return cmp.Or(asked, bound.Unmap().String())
}

// URL is the page's address, with the token.
func (s *Server) URL() string { return s.url.String() }

// Serve answers until ctx ends.
func (s *Server) Serve(ctx context.Context) error {
	server := &http.Server{
		Handler: s.handler(), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 256 << 10,
		BaseContext: func(net.Listener) context.Context { return ctx },
		ErrorLog:    log.New(io.Discard, "", 0), // of handshakes that browsers abandon
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (s *Server) handler() http.Handler {
	files, _ := fs.Sub(static, "static") // the name is valid
	mux := http.NewServeMux()
	mux.Handle("/api/", s.requireToken(s.api()))
	mux.Handle("/", http.FileServerFS(files))
	return s.guard(mux)
}
