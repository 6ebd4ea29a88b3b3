package host

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"example.com/pullet/internal/sys/fetch"
)

// stallTimeout is how long a server may send nothing.
const stallTimeout = 2 * time.Minute

// IsHTTP reports whether a source is an http or https URL.
func IsHTTP(source string) bool {
	return strings.HasPrefix(source, "http://") || strings.HasPrefix(source, "https://")
}

// OpenSource streams a source of any kind. A missing one gives an error that matches fs.ErrNotExist.
func (h *Host) OpenSource(ctx context.Context, source string) (io.ReadCloser, error) {
	if IsHTTP(source) {
		response, err := h.Request(ctx, http.MethodGet, source)
		if err != nil {
			return nil, err
		}
		return response.Body, nil
	}
	path, err := h.SourcePath(source)
	if err != nil {
		return nil, err
	}
	return os.Open(path)
}

// Request makes an HTTP request that fails if the server stalls. Any status but 200 is a *StatusError.
func (h *Host) Request(ctx context.Context, method, address string) (*http.Response, error) {
	if h.client == nil {
		h.client = fetch.NewClient(stallTimeout, http.ProxyFromEnvironment, nil)
	}
	request, err := http.NewRequestWithContext(ctx, method, address, nil)
	if err != nil {
		return nil, fmt.Errorf("Could not understand source: %w", errors.Unwrap(err))
	}
	response, err := h.client.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		_ = response.Body.Close()
		return nil, &StatusError{response.StatusCode, request.URL}
	}
	return response, nil
}

// StatusError is an HTTP server's refusal.
type StatusError struct {
	Code int
	url  *url.URL
}

func (e *StatusError) Error() string {
	return fmt.Sprintf("%s answered %d %s", e.url.Redacted(), e.Code, http.StatusText(e.Code))
}

// Is makes a 404 match fs.ErrNotExist.
func (e *StatusError) Is(target error) bool {
	return target == fs.ErrNotExist && e.Code == http.StatusNotFound
}
