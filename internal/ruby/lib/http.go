package lib

import (
	"compress/gzip"
	"compress/zlib"
	"io"
	"net/http"
	"strings"

	"example.com/pullet/internal/ruby"
)

// Net::HTTP is written in Ruby, on sockets. This file only names its classes and unpacks a body.
var netModule = module("Net")

func init() {
	netModule.Define(func(t *table) {
		// An SSLSocket has no timeout= of its own.
		t.Static("__set_timeout__", 2, 2, func(c *call) value { return setTimeout(&call{Interp: c.Interp, Self: c.Args[0], Args: c.Args[1:]}) })
		t.Static("__inflate__", 1, 1, inflateBody)
		t.Autoload("HTTP HTTPHeader HTTPGenericRequest HTTPRequest OpenTimeout ReadTimeout WriteTimeout ProtocolError HTTPExceptions "+
			"HTTPError HTTPRetriableError HTTPClientException HTTPServerException HTTPFatalError HTTPHeaderSyntaxError HTTPBadResponse ReadAdapter "+
			"HTTPResponse HTTPUnknownResponse HTTPInformation HTTPSuccess HTTPRedirection HTTPClientError HTTPServerError", "net/http")
		statuses := ruby.NewHash(0)
		for code := range 600 {
			if name := statusClassName(code); name != "" {
				t.Autoload(name, "net/http")
				statuses.Set(ruby.Int(code), ruby.Symbol(name))
			}
		}
		t.Static("__statuses__", 0, 0, func(*call) value { return statuses.Clone() })
	})
	ruby.Export(netModule)
}

// statusClassName names the subclass of Net::HTTPResponse for a status, if it has one.
func statusClassName(code int) string {
	words := map[int]string{
		101: "SwitchProtocol", 408: "RequestTimeout", 413: "PayloadTooLarge", 414: "URITooLong", 416: "RangeNotSatisfiable",
		505: "VersionNotSupported",
	}[code]
	if words == "" && code != http.StatusTeapot && code != http.StatusTooEarly {
		words = strings.NewReplacer(" ", "", "-", "").Replace(http.StatusText(code))
	}
	if words == "" {
		return ""
	}
	return "HTTP" + words
}

// inflateBody unpacks gzip or zlib. Like Ruby, it goes by the data and not by the name that the server gave.
func inflateBody(c *call) value {
	packed := c.Text(0)
	if packed == "" {
		return Binary("")
	}
	text, err := inflate(packed)
	if err != nil {
		c.Refuse("a compressed body that is damaged (%v)", err)
	}
	c.Grow(len(text))
	return Binary(string(text))
}

func inflate(packed string) ([]byte, error) {
	const gzipStart = "\x1f\x8b"
	if strings.HasPrefix(packed, gzipStart) {
		r, err := gzip.NewReader(strings.NewReader(packed))
		if err != nil {
			return nil, err
		}
		r.Multistream(false)
		return io.ReadAll(io.LimitReader(r, ruby.MaxSize+1))
	}
	r, err := zlib.NewReader(strings.NewReader(packed))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(r, ruby.MaxSize+1))
}
