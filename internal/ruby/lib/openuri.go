package lib

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpproxy"

	"example.com/pullet/internal/ruby"
)

const fetchLimit = time.Minute

var (
	openURIModule = module("OpenURI")
	httpError     = class("OpenURI::HTTPError", ruby.StandardError)
)

func init() {
	openURIModule.Define(func(t *table) {
		t.Nest(httpError)
		t.Static("open_uri", 1, 2, openURI)
	})
	httpError.Define(func(t *table) { t.Def("io", 0, 0, hidden("io")) })
	uriModule.Define(func(t *table) { t.Static("open", 1, 2, openURI) })
	genericURI.Define(func(t *table) {
		t.Def("find_proxy", 0, 0, func(c *call) value {
			u := state[uri](c)
			proxy, err := proxyOf(c.Interp)(&http.Request{URL: &url.URL{Scheme: u["scheme"], Host: u.authority()}})
			if proxy == nil || err != nil {
				return nil
			}
			return parseURI(c.Interp, proxy.String()).object()
		})
		t.Def("open", 0, 1, func(c *call) value {
			c.Args = append([]value{c.Self}, c.Args...)
			return openURI(c)
		})
		t.Def("read", 0, 1, func(c *call) value { return c.Send(c.Send(c.Self, "open", c.Args...), "read") })
	})
	ruby.Export(openURIModule)
	ruby.Provide("open-uri")
}

// hidden reads an instance variable that Ruby code cannot name, as it has no @.
func hidden(name string) ruby.Native {
	return func(c *call) value {
		v, _ := c.Ivar(c.Self, name)
		return v
	}
}

func newRequest(ctx context.Context, c *call, limits *patience) *http.Request {
	named, target := c.Options(), uriArg(c.Interp, c.Arg(0))
	if !hasWord("http https", target["scheme"]) {
		c.Refuse("opening a URL that is not http or https")
	}
	if target.has("userinfo") {
		c.Raise(ruby.ArgumentError, "userinfo not supported.  [RFC3986]")
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		c.Raise(invalidURI, "bad URI(is not URI?)")
	}
	request.Header.Set("Accept", "*/*")
	request.Header.Set("User-Agent", "Ruby")
	if named == nil {
		return request
	}
	for key, v := range named.All() {
		if header, ok := key.(*ruby.String); ok {
			request.Header.Set(header.Text(), c.ToS(v))
		} else if key == ruby.Symbol("http_basic_authentication") {
			request.SetBasicAuth(c.ToS(at(c.ToAry(v).Items, 0)), c.ToS(at(c.ToAry(v).Items, 1)))
		} else if !limits.take(c, key, v) {
			c.Refuse("the option %s of open-uri", c.Inspect(key))
		}
	}
	return request
}

// proxyOf chooses a proxy by the code's own ENV.
func proxyOf(in *interp) func(*http.Request) (*url.URL, error) {
	either := func(name string) string {
		lower, _ := Getenv(in, name)
		upper, _ := Getenv(in, strings.ToUpper(name))
		return cmp.Or(lower, upper)
	}
	choose := (&httpproxy.Config{HTTPProxy: either("http_proxy"), HTTPSProxy: either("https_proxy"), NoProxy: either("no_proxy")}).ProxyFunc()
	return func(r *http.Request) (*url.URL, error) { return choose(r.URL) }
}

// openURI fetches a URL into a StringIO. Its path and query may hold a token, so only the host is reported.
func openURI(c *call) value {
	ctx, cancel := context.WithTimeout(c.Ctx(), fetchLimit)
	defer cancel()
	var limits patience
	request := newRequest(ctx, c, &limits)
	request.Close = true
	c.Note(ruby.Network, request.URL.Host)
	response, err := (&http.Client{Transport: &http.Transport{Proxy: proxyOf(c.Interp), DialContext: limits.dialer(c.System)}}).Do(request)
	var body []byte
	if err == nil {
		defer response.Body.Close()
		body, err = io.ReadAll(io.LimitReader(response.Body, ruby.MaxSize+1))
	}
	if e, ok := errors.AsType[*url.Error](err); ok {
		err = e.Err
	}
	if err != nil {
		c.CheckStop()
		raiseTimeout(c, err)
	}
	RaiseErrno(c.Interp, err, " - "+request.URL.Host)
	c.Grow(len(body))
	stream := c.Send(stringIOClass, "new", str(string(body)))
	c.Def(c.Singleton(stream), "status", 0, 0, constant(ruby.Strs([]string{strconv.Itoa(response.StatusCode), http.StatusText(response.StatusCode)})))
	if response.StatusCode/100 != 2 {
		e := ruby.NewException(httpError, response.Status)
		c.SetIvar(e, "io", stream)
		c.Throw(e)
	}
	return closing(c, stream)
}
