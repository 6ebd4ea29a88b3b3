//go:build lab

package ruby_test

import "strings"

// lines splits a list of Ruby expressions at " ; ".
func lines(text string) []string {
	return strings.Split(strings.ReplaceAll(text, "\n\t\t", " ; "), " ; ")
}

// Kinds of argument. A call draws a kind, and then a value of it.
var (
	integers = lines(`0 ; 1 ; 2 ; 3 ; -1 ; -2 ; 5 ; 10 ; 16 ; -7 ; 64 ; 255`)
	numbers  = lines(`0.0 ; 1.5 ; -2.5 ; 2.0 ; 1e20 ; 0.1 ; Float::NAN ; Float::INFINITY ; 2**64 ; -(2**63) ; Rational(1, 3)`)
	texts    = lines(`"" ; "a" ; "b" ; "l" ; " " ; "ab" ; "a-z" ; "^a" ; "é" ; "," ; "\n" ; "12" ; "Hello" ; "/" ; "a/b.c" ; ".." ; "\\0\\1" ; "%s %d"`)
	formats  = lines(`"%5.2f|%-4s|%x" ; "%Y-%m-%d %H:%M:%S %z" ; "%j %a %b %e" ; "C*" ; "a2 n" ; "H*" ; "m" ; "U*" ; "UTF-8" ; "ASCII-8BIT" ; "+02:00"
		"2024-02-29" ; "2024-02-29T01:02:03Z" ; "192.0.2.5" ; "192.0.2.0/25" ; "2001:db8::1" ; "http://b.example.test/c/../d?e#f" ; "../x" ; "?q"
		'{"a":[1,2.5,null]}' ; "a: [1, b]\nc: ~\n" ; "a,\"b c\",\n1,2,3\n" ; "a 'b c' d\\ e" ; "a%20b+c&d=%C3%A9" ; "YWJj\n" ; "<a & 'b'>" ; "1.2.0" ; "SHA256"`)
	patterns    = lines(`/l/ ; /(l)(x)?/ ; // ; /\s+/ ; /(?<n>[a-z])/ ; /^./ ; /\d+/ ; /B/i`)
	ranges      = lines(`(0..1) ; (1...3) ; (1..) ; (..2) ; (-2..-1) ; (2..0) ; (5..9) ; ("a".."c") ; (1.0..2.5)`)
	collections = lines(`[] ; [1] ; [2, 1] ; ["a", "b"] ; [[1, 2], [3, 4]] ; [nil, 1.0] ; {} ; { "a" => 1 } ; { a: 2, b: nil } ; Set[1, 2]`)
	others      = lines(`nil ; nil ; true ; false ; :a ; :+ ; :n ; Integer ; String`)

	argumentKinds = [][]string{integers, integers, integers, numbers, texts, texts, texts, formats, formats, patterns, ranges, collections, collections, others}
	keywords      = lines(`chomp: true ; half: :even ; half: :down ; symbolize_names: true ; headers: true ; padding: false ; exception: false ; by: 2`)
	blocks        = lines(`{ |x| note(x) } ; { |*x| note(*x); nil } ; { |x| note(x).to_s.size.odd? } ; { |x, y| note(x, y); x <=> y }
		{ |x| [note(x), 1] } ; { |x| note(x).to_s }`)
)

var (
	arrays = lines(`[] ; [3, 1, 2] ; [1, 2, 2, nil, 1.0] ; %w[b a ab] ; [[1, 2], [3, 4]] ; [1, [2, [3]], "a"] ; [[:a, 1], ["a", 2]] ; [0.1, 0.2, 3]`)
	hashes = lines(`{} ; { "a" => 1, "b" => 2 } ; { a: [1], b: nil, 1 => { 2 => 3 } } ; Hash.new(5).update(1 => 1, 2 => 1)`)
	words  = lines(`+"" ; +"Hello, world" ; +" a\tb \n" ; +"é1ü" ; +"a\r\nb\n\nc" ; +"-12.5e1x" ; +"az" ; +"0x1F" ; +"aabb" ; "ab".freeze ; +"%d-%s"`)
)

// receivers gives values for each line of known.txt whose methods have no effect outside the interpreter.
var receivers = map[string][]string{
	"String#": words, "Array#": arrays, "Hash#": hashes, "Integer#": append(lines(`2**64 ; -(2**70) ; 1234`), integers...),
	"Float#": lines(`0.0 ; -0.0 ; 2.5 ; -3.5 ; 1234.567 ; 1e20 ; 1e-7 ; Float::NAN ; -Float::INFINITY`), "Numeric#": lines(`0 ; -7 ; 2.5 ; Rational(3, 2)`),
	"Rational#": lines(`Rational(3, 2) ; Rational(-7, 3) ; Rational(0)`), "Symbol#": lines(`:a ; :Hello ; :"a b" ; :é ; :[]=`),
	"Range#": ranges, "Regexp#": patterns, "MatchData#": lines(`"héllo".match(/(l)(x)?/) ; "ab 1".match(/(?<n>b) (?<a>\d)/)`),
	"Enumerable#": lines(`[3, 1, 2].each ; { "a" => 1, "b" => 2 } ; (1..4) ; Set[2, 1] ; %w[b a ab].each_with_index ; [[1, 2], [3, 4]] ; [].each`),
	"Enumerator#": lines(`[3, 1].each ; [1, 2].map ; "ab".each_char ; { a: 1 }.each ; 3.times`), "Comparable#": lines(`2 ; "b" ; 1.5`),
	"Set#": lines(`Set[] ; Set[1, 2, 3] ; Set["a", [1]]`), "Struct#": lines(`Struct.new(:a, :b).new(1, [2])`), "Data#": lines(`Data.define(:a).new(1)`),
	"NilClass#": {"nil"}, "TrueClass#": {"true"}, "FalseClass#": {"false"}, "Proc#": lines(`proc { |a, b| [a, b] } ; ->(a, b = 1) { [a, b] }`),
	"Kernel#": lines(`1 ; +"a" ; [1] ; nil ; :a`), "Object#": lines(`1.5 ; "a: b" ; [nil, { "a" => [] }] ; { a: "1" }`),
	"Time#": lines(`Time.utc(2024, 2, 29, 13, 5, 9) ; Time.at(1_000_000_000.5, in: "-05:30") ; Time.at(0)`),
	"Date#": lines(`Date.new(2024, 2, 29) ; Date.new(2021, 1, 3)`), "IPAddr#": lines(`IPAddr.new("192.0.2.9") ; IPAddr.new("10.1.0.0/16") ; IPAddr.new("fe80::1/64")`),
	"Pathname#":     lines(`Pathname("/a/b.c") ; Pathname("a/../b/") ; Pathname(".") ; Pathname("/")`),
	"URI::Generic#": lines(`URI("https://u:p@a.example.test:8443/b/c?d=e#f") ; URI("http://a.example.test") ; URI("x://h:1/p") ; URI("a/b") ; URI("urn:a:b")`),
	"URI::HTTP#":    lines(`URI("https://a.example.test:8443/b?c") ; URI("http://a.example.test")`), "URI::RFC2396_Parser#": {"URI::DEFAULT_PARSER"},
	"StringIO#": lines(`StringIO.new ; StringIO.new(+"é a\nb\n") ; StringIO.new(+"abc").tap(&:getc)`), "Exception#": lines(`RuntimeError.new("a") ; KeyError.new`),
	"StringScanner#": lines(`StringScanner.new("Hello é") ; StringScanner.new("ab 12").tap { |s| s.scan(/(a)/) }`),
	"Digest::Base#":  lines(`Digest::MD5.new ; (Digest::SHA256.new << "a")`), "Gem::Version#": lines(`Gem::Version.new("1.2.0") ; Gem::Version.new("2.0.b1")`),
	"OpenStruct#": lines(`OpenStruct.new(a: 1, b: [2])`),
}

// modules are called on themselves. Kernel and File have effects, so only the functions listed are called.
var modules = map[string]string{
	"String": "", "Array": "", "Hash": "", "Integer": "", "Regexp": "", "Math": "", "Set": "", "IPAddr": "", "Base64": "", "CGI": "", "Shellwords": "",
	"Date": "civil jd leap? valid_date? valid_civil? parse iso8601 strptime", "Time": "at gm utc local mktime iso8601 xmlschema httpdate rfc2822",
	"JSON": "parse generate pretty_generate dump", "Psych": "load safe_load dump", "Zlib": "crc32 adler32", "CSV": "parse parse_line generate_line",
	"URI":    "parse join encode_www_form decode_www_form encode_www_form_component decode_www_form_component encode_uri_component extract",
	"Kernel": "Integer Float String Array Hash Rational format URI Pathname",
	"File":   "basename dirname extname split join fnmatch? absolute_path? path",
}

// skipped are methods whose result is not theirs to fix (chance, addresses, Ruby's own methods), or that touch the machine.
var skipped = map[string]string{
	"":          "hash object_id sample shuffle shuffle! display open read find_proxy crypt file full_message source_location binding",
	"Kernel#":   "methods public_methods private_methods singleton_methods extend define_singleton_method",
	"Pathname#": "all but + / <=> == === absolute? ascend basename cleanpath descend dirname each_filename eql? extname fnmatch? inspect join parent relative? relative_path_from root? split sub sub_ext to_path to_s",
	"Regexp.":   "last_match",
}

// knownDifferences lists, by how they differ, the methods that do. docs/ruby.md has those that working code can meet.
var knownDifferences = map[string]string{
	"the last digit may differ from that of the C library": "Math.atan Math.atan2 Math.cbrt Math.cos Math.cosh Math.exp Math.gamma Math.log " +
		"Math.log2 Math.log10 Math.sin Math.sinh Math.tan Math.tanh Math.asin Math.acos Math.erf Math.hypot",
	"a Time is exact only to the nanosecond":                    "Time#+ Time#-",
	"a setter that is called through send returns its argument": "URI::Generic#fragment= URI::Generic#port= URI::Generic#query= URI::Generic#userinfo=",
}
