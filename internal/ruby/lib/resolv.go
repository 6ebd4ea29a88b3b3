package lib

import (
	"strings"

	"github.com/miekg/dns"

	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/ruby/rbregexp"
)

// Resolv's patterns, with which templates tell addresses from names, are here, and so is one exchange
// with a name server. The rest is in Ruby.
var (
	resolvClass = class("Resolv", ruby.ObjectClass)
	resolvIPv4  = class("Resolv::IPv4", ruby.ObjectClass)
	resolvIPv6  = class("Resolv::IPv6", ruby.ObjectClass)
)

func init() {
	pattern := func(constant, source string) func(*table) {
		return func(t *table) {
			t.Const(constant, &Regexp{Regexp: rbregexp.MustCompile(`\A(?:`+source+`)\z`, 0)})
		}
	}
	resolvIPv4.Define(pattern("Regex", dottedQuad), announceAddress)
	resolvIPv6.Define(pattern("Regex", colonHex), announceAddress)
	resolvClass.Define(pattern("AddressRegex", dottedQuad+"|"+colonHex), func(t *table) {
		t.Nest(resolvIPv4, resolvIPv6)
		t.Autoload("DNS Hosts ResolvError ResolvTimeout", "resolv")
		t.Announce("initialize getaddress getaddresses each_address getname getnames each_name "+
			"self.getaddress self.getaddresses self.each_address self.getname self.getnames self.each_name", "resolv")
		t.Static("__ask__", 5, 5, askNameServer)
	})
	ruby.Export(resolvClass)
	ruby.Provide("resolv")
}

func announceAddress(t *table) { t.Announce("self.create", "resolv") }

// askNameServer takes a server, its port, a name, the type of record and a timeout. It gives nil if there is
// no answer, or else the records: each as its type, its time to live and its fields.
func askNameServer(c *call) value {
	question := new(dns.Msg).SetQuestion(dns.Fqdn(c.Text(2)), dns.StringToType[c.Text(3)])
	limit := min(duration(c.Interp, c.Args[4]), c.WaitLimit())
	exchange := func(network string) (answer *dns.Msg) {
		conn, err := connectTo(c.Interp, network, c.Text(0), portOf(c.Interp, c.Args[1]), limit)
		if err != nil {
			passRefusal(c.Interp, err)
			return nil
		}
		defer conn.Close()
		wire := &dns.Conn{Conn: conn}
		_ = bounded(c.Interp, conn, limit, func() error { // any failure leaves no answer
			err := wire.WriteMsg(question)
			for err == nil && (answer == nil || answer.Id != question.Id) {
				answer, err = wire.ReadMsg()
			}
			if err != nil {
				answer = nil
			}
			return err
		})
		return answer
	}
	answer := exchange("udp")
	if answer != nil && answer.Truncated {
		answer = exchange("tcp")
	}
	if answer == nil || answer.Rcode != dns.RcodeSuccess && answer.Rcode != dns.RcodeNameError {
		return nil
	}
	records := list()
	for _, record := range answer.Answer {
		var fields []string
		if text, ok := record.(*dns.TXT); ok {
			fields = text.Txt
		} else {
			fields = strings.Fields(strings.TrimPrefix(record.String(), record.Header().String()))
		}
		push(c.Interp, records, list(str(dns.TypeToString[record.Header().Rrtype]), ruby.Int(record.Header().Ttl), ruby.Strs(fields)))
	}
	return records
}

// Like Ruby's, these do not count the groups around a "::".
const (
	octet      = `(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)`
	dottedQuad = octet + `\.` + octet + `\.` + octet + `\.` + octet
	hexGroups  = `(?:\h{1,4}(?::\h{1,4})*)?`
	zoneSuffix = `%[-\w.~]+`
	colonHex   = `\h{1,4}(?::\h{1,4}){7}|` + hexGroups + `::` + hexGroups +
		`|(?:(?:\h{1,4}:){6}|` + hexGroups + `::(?:\h{1,4}:)*)\d+(?:\.\d+){3}` +
		`|[Ff][Ee]80(?:(?::\h{1,4}){7}|(?::\h{1,4})*::` + hexGroups + `)` + zoneSuffix
)
