package lib

import (
	"bufio"
	"compress/gzip"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/miekg/dns"
)

func expectAnswers(t *testing.T, prelude string, cases map[string]string) {
	t.Helper()
	for code, want := range cases {
		if got := answer(New(), prelude+code); got != want {
			t.Errorf("%s\n got %s\nwant %s", code, got, want)
		}
	}
}

func echo(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	switch r.URL.Path {
	case "/slow":
		<-r.Context().Done()
	case "/missing":
		http.NotFound(w, r)
	case "/chunks":
		for range 3 {
			fmt.Fprint(w, "part")
			w.(http.Flusher).Flush()
		}
	default:
		user, _, _ := r.BasicAuth()
		w.Header().Add("X-Seen", "a")
		w.Header().Add("X-Seen", "b")
		fmt.Fprint(w, strings.Join([]string{r.Method, r.RequestURI, user, r.Header.Get("Content-Type"), string(body)}, "|"))
	}
}

func TestNetHTTP(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(echo))
	defer server.Close()
	expectAnswers(t, `u = URI("`+server.URL+`"); h = Net::HTTP.new(u.host, u.port); `, map[string]string{
		`Net::HTTP.get(u + "/a?b=c")`:                                                    `"GET|/a?b=c|||"`,
		`r = h.post("/", "{}", "Content-Type" => "text/json"); [r, r.body]`:              `[#<Net::HTTPOK 200 OK readbody=true>, "POST|/||text/json|{}"]`,
		`q = Net::HTTP::Put.new("/"); q.basic_auth("u", "p"); h.request(q).body`:         `"PUT|/|u|application/x-www-form-urlencoded|"`,
		`h.start { [h.head("/").body, h.get("/")["x-seen"]] }`:                           `[nil, "a, b"]`,
		`s = +""; h.request_get("/chunks") { |r| r.read_body { s << _1 } }; s`:           `"partpartpart"`,
		`h.get("/missing").value`:                                                        `Net::HTTPClientException: 404 "Not Found"`,
		`h.read_timeout = 0.02; h.get("/slow")`:                                          `Net::ReadTimeout: Net::ReadTimeout with #<TCPSocket:(closed)>`,
		`Timeout.timeout(0.02) { h.get("/slow") }`:                                       `Timeout::Error: execution expired`,
		`Net::HTTP.new("web.example.test", 80, u.host, u.port).get("/x").body`:           `"GET|http://web.example.test/x|||"`,
		`h.get("/", "A" => "b\r\nC: d")`:                                                 `ArgumentError: header field value cannot include CR/LF`,
		`TCPSocket.open(u.host, u.port) { _1.write "HEAD / HTTP/1.0\r\n\r\n"; _1.gets }`: `"HTTP/1.0 200 OK\r\n"`,
	})
}

// serveCanned answers a request for /NAME with the bytes that have that name, each of them in turn.
func serveCanned(t *testing.T, answers map[string][]string) (port int) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		asked := map[string]int{}
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			if request, err := http.ReadRequest(bufio.NewReader(conn)); err == nil {
				name := request.URL.Path[1:]
				_, _ = io.WriteString(conn, answers[name][asked[name]%len(answers[name])])
				asked[name]++
			}
			_ = conn.Close()
		}
	}()
	return listener.Addr().(*net.TCPAddr).Port
}

func TestResponsesAreReadAsRubyReadsThem(t *testing.T) {
	var packed strings.Builder
	packer := gzip.NewWriter(&packed)
	_, _ = io.WriteString(packer, "hello")
	_ = packer.Close()
	const ok = "HTTP/1.1 200 OK\r\n"
	port := serveCanned(t, map[string][]string{
		"gzip":   {fmt.Sprintf(ok+"Z: 1\r\nContent-Encoding: gzip\r\nA: 2\r\nz: 3\r\nContent-Length: %d\r\n\r\n%s", packed.Len(), &packed)},
		"chunks": {ok + "Transfer-Encoding: chunked\r\nConnection: close\r\n\r\n3;a=b\r\nabc\r\n1\r\nd\r\n0\r\nX: y\r\n\r\n"},
		"torn":   {ok + "Transfer-Encoding: chunked\r\n\r\n5\r\nab"},
		"short":  {ok + "Content-Length: 9\r\n\r\nab"},
		"folded": {"HTTP/1.0 200\nA : b \n c\n\nrest"},
		"junk":   {"hello\r\n"},
		"flaky":  {"", ok + "\r\nsecond"},
		"latin":  {ok + "Content-Type: Text/Plain; charset=\"ISO-8859-1\"\r\n\r\n\xe9"},
		"large":  {ok + "\r\n" + strings.Repeat("x", 20_000)},
		"moved":  {"HTTP/1.1 302 Found\r\nLocation: /latin\r\n\r\n"},
		"loop":   {"HTTP/1.1 302 Found\r\nLocation: /loop\r\n\r\n"},
		"file":   {"HTTP/1.1 302 Found\r\nLocation: file:///none\r\n\r\n"},
	})
	prelude := fmt.Sprintf(`u = URI("http://127.0.0.1:%d"); h = Net::HTTP.new(u.host, u.port); see = ->(r) { [r.to_hash, r.body] }; `, port)
	expectAnswers(t, prelude, map[string]string{
		`see[h.get("/gzip")]`: `[{"z"=>["1", "3"], "a"=>["2"], "content-length"=>["5"]}, "hello"]`,
		`h.get("/gzip", "Accept-Encoding" => "gzip").body[0, 2]`: `"\x1F\x8B"`,
		`see[h.get("/chunks")]`:                                  `[{"transfer-encoding"=>["chunked"], "connection"=>["close"]}, "abcd"]`,
		`h.get("/chunks") {}.body`:                               `#<Net::ReadAdapter>`,
		`h.get("/torn")`:                                         `EOFError: end of file reached`,
		`h.get("/short").body`:                                   `"ab"`,
		`see[h.get("/folded")]`:                                  `[{"a"=>["b c"]}, "rest"]`,
		`h.get("/junk")`:                                         `Net::HTTPBadResponse: wrong status line: "hello"`,
		`h.get("/flaky").body`:                                   `"second"`,
		`URI.open(u + "/moved") { [_1.base_uri.path, _1.content_type, _1.read.encoding] }`: `["/latin", "text/plain", #<Encoding:ISO-8859-1>]`,
		`URI.open(u + "/large") { [_1.class, _1.size] }`:                                   `[Tempfile, 20000]`,
		`URI.open(u + "/loop") rescue $!.message[/.*?:/]`:                                  `"HTTP redirection loop:"`,
		`URI.open(u + "/file") rescue $!.message[/.*?:/]`:                                  `"redirection forbidden:"`,
	})
}

func TestTLSIsVerified(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(echo))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	authority := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o644); err != nil {
		t.Fatal(err)
	}
	const get = `(h.get("/").code rescue [$!.class, $!.message[/certificate verify failed/]])`
	const refused = `[OpenSSL::SSL::SSLError, "certificate verify failed"]`
	expectAnswers(t, `ca = "`+authority+`"; u = URI("`+server.URL+`"); h = Net::HTTP.new(u.host, u.port); h.use_ssl = true; `, map[string]string{
		get:                      refused,
		`h.ca_file = ca; ` + get: `"200"`,
		`h.ca_file = ca; h.min_version = :TLS1_2; ` + get:                                      `"200"`,
		`h.ca_file = ca; h.ssl_version = "TLSv1_2"; ` + get:                                    `"200"`,
		`h.verify_mode = OpenSSL::SSL::VERIFY_NONE; ` + get:                                    `"200"`,
		`h = Net::HTTP.new("localhost", u.port); h.use_ssl = true; h.ca_file = ca; ` + get:     refused,
		`[(u.read rescue $!.class), u.open(ssl_ca_cert: ca).status]`:                           `[OpenSSL::SSL::SSLError, ["200", "OK"]]`,
		`OpenSSL::SSL::SSLSocket.new(TCPSocket.new(u.host, u.port)).connect.peer_cert.subject`: `#<OpenSSL::X509::Name O=Acme Co>`,
	})
}

func TestResolvAsksANameServer(t *testing.T) {
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	zone := []string{
		"web.example.test. 60 A 192.0.2.1", "web.example.test. 60 AAAA 2001:db8::1", `web.example.test. 60 TXT "a \"b\"" "c"`,
		"example.test. 60 MX 10 web.example.test.", "_x._tcp.example.test. 60 SRV 1 2 3 web.example.test.",
		"1.2.0.192.in-addr.arpa. 60 PTR web.example.test.",
	}
	server := &dns.Server{PacketConn: conn, Handler: dns.HandlerFunc(func(w dns.ResponseWriter, question *dns.Msg) {
		reply := new(dns.Msg).SetReply(question)
		for _, line := range zone {
			if record, _ := dns.NewRR(line); record.Header().Name == question.Question[0].Name && record.Header().Rrtype == question.Question[0].Qtype {
				reply.Answer = append(reply.Answer, record)
			}
		}
		_ = w.WriteMsg(reply)
	})}
	go func() { _ = server.ActivateAndServe() }()
	defer conn.Close()
	prelude := fmt.Sprintf(`d = Resolv::DNS.new(nameserver_port: [["127.0.0.1", %d]], search: ["example.test"]); i = Resolv::DNS::Resource::IN; `,
		conn.LocalAddr().(*net.UDPAddr).Port)
	expectAnswers(t, prelude, map[string]string{
		`[d.getaddress("web"), d.getresource("web", i::AAAA).address].map(&:to_s)`:   `["192.0.2.1", "2001:db8::1"]`,
		`Resolv.new([d]).getname("192.0.2.1")`:                                       `"web.example.test"`,
		`d.getresource("web", i::TXT).then { [_1.strings, _1.ttl] }`:                 `[["a \"b\"", "c"], 60]`,
		`d.getresource("example.test", i::MX).then { [_1.preference, _1.exchange] }`: `[10, #<Resolv::DNS::Name: web.example.test.>]`,
		`d.getresources("_x._tcp", i::SRV).map { [_1.port, _1.target.to_s] }`:        `[[3, "web.example.test"]]`,
		`d.getaddress("none")`: `Resolv::ResolvError: DNS result has no information for none`,
	})
}
