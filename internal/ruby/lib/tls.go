package lib

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"os"
	"strings"

	"example.com/pullet/internal/ruby"
)

var (
	sslModule = module("OpenSSL::SSL")
	sslSocket = class("OpenSSL::SSL::SSLSocket", ruby.ObjectClass)
	sslError  = class("OpenSSL::SSL::SSLError", opensslError)
)

func init() {
	opensslModule.Define(func(t *table) { t.Nest(sslModule) })
	sslModule.Define(func(t *table) {
		t.Nest(sslSocket, sslError)
		t.Autoload("SSLContext", "openssl")
		for name, number := range map[string]ruby.Int{
			"VERIFY_NONE": 0, "VERIFY_PEER": 1, "VERIFY_FAIL_IF_NO_PEER_CERT": 2, "TLS1_VERSION": tls.VersionTLS10,
			"TLS1_1_VERSION": tls.VersionTLS11, "TLS1_2_VERSION": tls.VersionTLS12, "TLS1_3_VERSION": tls.VersionTLS13,
		} {
			t.Const(name, number)
		}
	})
	sslSocket.Define(defineStream, defineSSLSocket)
}

func tlsVersion(in *interp, v value) uint16 {
	if n, ok := v.(ruby.Int); ok || v == nil {
		return uint16(n)
	}
	return uint16(in.ToInt(in.Send(sslModule, "const_get", str(in.ToName(v)+"_VERSION"))))
}

// certificatesOf reads nil, a certificate or an Array of them.
func certificatesOf(in *interp, v value) (all []*x509.Certificate) {
	for _, item := range toArray(in, v).Items {
		all = append(all, state[*x509.Certificate](&call{Interp: in, Self: item}))
	}
	return all
}

// verifyChain checks a certificate, and the intermediate ones after it, against an OpenSSL::X509::Store.
func verifyChain(in *interp, store value, chain []*x509.Certificate) error {
	roots, intermediates := x509.NewCertPool(), x509.NewCertPool()
	if ruby.Truthy(in.Send(store, "default_paths?")) {
		in.Note(ruby.Listing, "/etc/ssl/certs")
		if system, err := x509.SystemCertPool(); err == nil {
			roots = system
		}
	}
	for _, cert := range certificatesOf(in, in.Send(store, "certificates")) {
		roots.AddCert(cert)
	}
	for _, cert := range chain[1:] {
		intermediates.AddCert(cert)
	}
	_, err := chain[0].Verify(x509.VerifyOptions{
		Roots: roots, Intermediates: intermediates, CurrentTime: in.Now(), KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageAny},
	})
	return err
}

// namesHost is VerifyHostname, but falls back on the common name where there are no others, as OpenSSL does.
func namesHost(cert *x509.Certificate, host string) bool {
	if len(cert.DNSNames)+len(cert.IPAddresses) == 0 {
		cert = &x509.Certificate{DNSNames: []string{cert.Subject.CommonName}}
	}
	return cert.VerifyHostname(host) == nil
}

func handshake(c *call) value {
	setting := func(name string) value { return c.Send(hidden("context")(c), name) }
	// The chain is checked below, with the context's own store, before any data is sent.
	config := &tls.Config{InsecureSkipVerify: true, ServerName: c.ToS(hidden("hostname")(c))}
	config.MinVersion, config.MaxVersion = tlsVersion(c.Interp, setting("min_version")), tlsVersion(c.Interp, setting("max_version"))
	if setting("cert") != nil {
		own := &tls.Certificate{PrivateKey: keyArg(c.Interp, setting("key")).private}
		for _, cert := range append(certificatesOf(c.Interp, setting("cert")), certificatesOf(c.Interp, setting("extra_chain_cert"))...) {
			own.Certificate = append(own.Certificate, cert.Raw)
		}
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return own, nil }
	}
	s, conn := opened(c), tls.Client(connection(c), config)
	var failure error
	s.await(c.Interp, conn, "", func() error {
		failure = conn.Handshake()
		if errors.Is(failure, os.ErrDeadlineExceeded) {
			return failure
		}
		return nil
	})
	if failure == nil && c.ToInt(orElse(setting("verify_mode"), ruby.Int(0))) != 0 {
		chain := conn.ConnectionState().PeerCertificates
		failure = verifyChain(c.Interp, setting("trusted"), chain)
		if failure == nil && ruby.Truthy(setting("verify_hostname")) && config.ServerName != "" && !namesHost(chain[0], config.ServerName) {
			failure = errors.New("hostname mismatch")
		}
		if failure != nil {
			failure = errors.New("certificate verify failed (" + strings.TrimPrefix(failure.Error(), "x509: ") + ")")
		}
	}
	if failure != nil {
		s.close(c.Interp)
		c.Raise(sslError, "SSL_connect returned=1 errno=0 peeraddr=%s state=error: %v", conn.RemoteAddr(), failure)
	}
	s.r, s.w = conn, conn
	return c.Self
}

func peerCertificates(c *call) *ruby.Array {
	chain := list()
	if conn, ok := state[*stream](c).device().(*tls.Conn); ok {
		for _, cert := range conn.ConnectionState().PeerCertificates {
			chain.Items = append(chain.Items, ruby.NewObject(certificateClass, cert))
		}
	}
	return chain
}

func defineSSLSocket(t *table) {
	t.Private("initialize", 1, 2, func(c *call) value {
		plain, ok := dataOf[*stream](c.Args[0])
		if !ok {
			c.Raise(ruby.TypeError, "wrong argument type %s (expected File)", ruby.Describe(c.Args[0]))
		}
		conn, _ := plain.device().(net.Conn)
		context, contextClass := c.Arg(1), c.Send(sslModule, "const_get", str("SSLContext"))
		if context == nil {
			context = c.Send(contextClass, "new")
		}
		if !c.Matches(contextClass, context) {
			c.Raise(ruby.TypeError, "wrong argument type %s (expected OpenSSL/SSL/CTX)", ruby.Describe(context))
		}
		c.SetIvar(c.Self, "context", context)
		return setState(c, &stream{r: conn, w: conn, encoding: binary, timeout: plain.timeout})
	})
	for _, name := range [...]string{"hostname", "sync_close"} {
		t.Def(name, 0, 0, hidden(name))
		t.Def(name+"=", 1, 1, func(c *call) value {
			c.SetIvar(c.Self, name, c.Args[0])
			return c.Args[0]
		})
	}
	t.Def("context", 0, 0, hidden("context"))
	t.Def("connect", 0, 0, handshake)
	t.Def("sysclose", 0, 0, func(c *call) value { return c.Send(c.Self, "close") })
	t.Def("peer_cert", 0, 0, func(c *call) value { return at(peerCertificates(c).Items, 0) })
	t.Def("peer_cert_chain", 0, 0, func(c *call) value {
		if chain := peerCertificates(c); len(chain.Items) > 0 {
			return chain
		}
		return nil
	})
	t.Def("post_connection_check", 1, 1, func(c *call) value {
		chain := certificatesOf(c.Interp, peerCertificates(c))
		if len(chain) == 0 || !namesHost(chain[0], c.Text(0)) {
			c.Raise(sslError, "hostname %q does not match the server certificate", c.Text(0))
		}
		return ruby.True
	})
}
