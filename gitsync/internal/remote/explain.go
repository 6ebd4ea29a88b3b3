package remote

import (
	"crypto/x509"
	"errors"
	"net/url"
	"strings"

	"github.com/skeema/knownhosts"
)

// explained is an error whose text holds no credential.
type explained struct {
	text  string
	cause error
}

func (e explained) Error() string { return e.text }
func (e explained) Unwrap() error { return e.cause }

// explain adds what to do about the errors that people meet most.
func (a Access) explain(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err // its text has the whole URL
	}
	text := a.Mask.Hide(strings.TrimSpace(err.Error()))
	_, unknownAuthority := errors.AsType[x509.UnknownAuthorityError](err)
	switch {
	case knownhosts.IsHostUnknown(err):
		text = "its host key is unknown: add it to git.known_hosts_file"
	case knownhosts.IsHostKeyChanged(err):
		text = "its host key is not the one in known_hosts"
	case unknownAuthority:
		text += "; set git.ca_file"
	}
	return explained{text, err}
}
