package lib

import (
	"bufio"
	"errors"
	"io"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"example.com/pullet/internal/ruby"
)

// Net::HTTP is written in Ruby, on sockets. This file only takes a response apart.
var (
	netModule   = module("Net")
	badResponse = class("Net::HTTPBadResponse", ruby.StandardError)
)

// maxHead bounds the status line and the headers of a response.
const maxHead = 1 << 20

func init() {
	netModule.Define(func(t *table) {
		t.Nest(badResponse)
		t.Static("__read_response__", 2, 2, readResponse)
		t.Autoload("HTTP HTTPHeader HTTPGenericRequest HTTPRequest OpenTimeout ReadTimeout WriteTimeout ProtocolError HTTPExceptions "+
			"HTTPError HTTPRetriableError HTTPClientException HTTPServerException HTTPFatalError HTTPHeaderSyntaxError "+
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

// A responseBody is read under the deadlines of its connection.
type responseBody struct {
	io.Reader
	conn net.Conn
}

func (b responseBody) SetDeadline(t time.Time) error { return b.conn.SetDeadline(t) }
func (b responseBody) Close() error                  { return b.conn.Close() }

// readResponse takes a socket and the request's method. It gives the version, the code, the reason, the headers and an IO of the body.
func readResponse(c *call) value {
	socket := &call{Interp: c.Interp, Self: c.Args[0]}
	s, conn := readable(socket), connection(socket)
	head := &io.LimitedReader{R: conn, N: maxHead}
	reader, request := bufio.NewReader(head), &http.Request{Method: c.Text(1)}
	var response *http.Response
	var failure error
	s.await(c.Interp, conn, "", func() error {
		for failure == nil && (response == nil || response.StatusCode/100 == 1) {
			response, failure = http.ReadResponse(reader, request) //nolint:bodyclose // closing the connection does that
		}
		if _, ofNetwork := errors.AsType[net.Error](failure); ofNetwork {
			return failure
		}
		return nil
	})
	if errors.Is(failure, io.ErrUnexpectedEOF) {
		orEOF(c, nil)
	} else if failure != nil {
		c.Raise(badResponse, "%v", failure)
	}
	head.N = 1<<63 - 1
	headers := ruby.NewHash(len(response.Header))
	for _, name := range slices.Sorted(maps.Keys(response.Header)) {
		headers.Set(str(strings.ToLower(name)), ruby.Strs(response.Header[name]))
	}
	if response.TransferEncoding != nil {
		headers.Set(str("transfer-encoding"), ruby.Strs(response.TransferEncoding))
	}
	code, reason, _ := strings.Cut(response.Status, " ")
	body := ruby.NewObject(ioClass, &stream{r: responseBody{response.Body, conn}, encoding: binary, timeout: s.timeout})
	return list(str(strings.TrimPrefix(response.Proto, "HTTP/")), str(code), str(reason), headers, body)
}
