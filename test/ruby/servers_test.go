//go:build lab

package ruby_test

import (
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"testing"

	"github.com/miekg/dns"
)

// startServers starts what testdata/network.txt talks to. The lab host is thrown away, so the ports are fixed.
func startServers(t *testing.T, keys string) {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	listen := func(network, address string) net.Listener {
		listener, err := net.Listen(network, address)
		check(err)
		t.Cleanup(func() { _ = listener.Close() })
		return listener
	}
	listenUDP := func(address string) net.PacketConn {
		conn, err := net.ListenPacket("udp", address)
		check(err)
		t.Cleanup(func() { _ = conn.Close() })
		return conn
	}
	certificate, err := tls.LoadX509KeyPair(keys+"/cert.pem", keys+"/key.pem")
	check(err)

	web, names := listen("tcp", "127.0.0.1:8080"), listenUDP("127.0.0.1:53")
	go func() { _ = http.Serve(web, http.HandlerFunc(describeRequest)) }()
	go func() { _ = dns.ActivateAndServe(nil, names, dns.HandlerFunc(answerQuestion)) }()
	go sendLines(listen("tcp", "127.0.0.1:7007"))
	go sendLines(listen("unix", "/tmp/lines.sock"))
	go sendLines(tls.NewListener(listen("tcp", "127.0.0.1:7443"), &tls.Config{Certificates: []tls.Certificate{certificate}}))
	go echoPackets(listenUDP("127.0.0.1:7007"))
}

func describeRequest(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	w.Header()["Date"] = nil
	w.Header().Set("Content-Type", "text/plain")
	if r.URL.Path == "/missing" {
		w.WriteHeader(http.StatusNotFound)
	}
	fmt.Fprintf(w, "%s %s %s %q", r.Method, r.Host, r.RequestURI, body)
	for _, name := range []string{"X-A", "Content-Type", "Authorization", "Proxy-Authorization", "Accept", "User-Agent"} {
		fmt.Fprint(w, " ", r.Header[name])
	}
}

// sendLines gives each client two lines and the end of the input, and takes whatever it writes.
func sendLines(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer conn.Close()
			_, _ = io.WriteString(conn, "one\ntwo\n")
			_ = conn.(interface{ CloseWrite() error }).CloseWrite()
			_, _ = io.Copy(io.Discard, conn)
		}()
	}
}

func echoPackets(conn net.PacketConn) {
	packet := make([]byte, 512)
	for {
		n, from, err := conn.ReadFrom(packet)
		if err != nil {
			return
		}
		_, _ = conn.WriteTo(packet[:n], from)
	}
}

func answerQuestion(w dns.ResponseWriter, question *dns.Msg) {
	reply, asked := new(dns.Msg).SetReply(question), question.Question[0]
	lines := []string{"1.2.0.192.in-addr.arpa. 60 PTR web.example.test."}
	for _, data := range []string{
		"A 192.0.2.1", "AAAA 2001:db8::1", `TXT "a \"b\"" "c"`, "MX 10 m.example.test.", "SRV 1 2 3 s.example.test.",
		"CNAME c.example.test.", "NS n.example.test.", "PTR p.example.test.", "SOA n.example.test. r.example.test. 1 2 3 4 5",
	} {
		lines = append(lines, "web.example.test. 60 "+data)
	}
	for _, line := range lines {
		record, _ := dns.NewRR(line)
		if record.Header().Name == asked.Name && record.Header().Rrtype == asked.Qtype {
			reply.Answer = append(reply.Answer, record)
		}
	}
	_ = w.WriteMsg(reply)
}
