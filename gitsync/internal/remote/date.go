package remote

import (
	"cmp"
	"context"
	"net/http"
	"time"
)

// Date gives the Date of the server's answer to a request without credentials. It is zero for any protocol but HTTP.
func (r *Remote) Date(ctx context.Context) (time.Time, error) {
	if r.endpoint.Protocol != "http" && r.endpoint.Protocol != "https" {
		return time.Time{}, nil
	}
	client, err := r.access.httpClient()
	if err != nil {
		return time.Time{}, err
	}
	client.Timeout = cmp.Or(r.access.Timeout, time.Minute)
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	request, err := http.NewRequestWithContext(ctx, http.MethodHead, r.endpoint.String(), nil)
	if err != nil {
		return time.Time{}, err
	}
	response, err := client.Do(request)
	if err != nil {
		return time.Time{}, r.explain(err)
	}
	defer response.Body.Close()
	return http.ParseTime(response.Header.Get("Date"))
}
