package lib

import (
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
		`h.verify_mode = OpenSSL::SSL::VERIFY_NONE; ` + get:                                    `"200"`,
		`h = Net::HTTP.new("localhost", u.port); h.use_ssl = true; h.ca_file = ca; ` + get:     refused,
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
