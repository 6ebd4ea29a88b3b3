package remote

import (
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/transport"
)

// bracketedEndpoint reads the scp-like addresses that go-git takes apart wrongly: user@[::1]:path,
// user@[host:port]:path and [user@host:port]:path. It gives nil for any other.
func bracketedEndpoint(address string) *transport.Endpoint {
	authority, path, found := strings.Cut(address, "]:")
	if !found || !strings.Contains(authority, "[") || strings.Contains(authority, "/") {
		return nil
	}
	e := &transport.Endpoint{Protocol: "ssh", Host: strings.Replace(authority, "[", "", 1), Path: path}
	if at := strings.LastIndex(e.Host, "@"); at >= 0 {
		e.User, e.Host = e.Host[:at], e.Host[at+1:]
	}
	host, digits, _ := strings.Cut(e.Host, ":")
	port, err := strconv.ParseUint(digits, 10, 16) // the rest of an IPv6 address is no number
	if err == nil {
		e.Host, e.Port = host, int(port)
	}
	return e
}
