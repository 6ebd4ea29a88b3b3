[{"a" => [1, 2.5, nil, true], b: {}, 1 => [], nil => :s}.to_json, "é\"\\/\n\u0001\u007f\u2028".to_json, nil.to_json, 1e20.to_json, (2**70).to_json, (1..2).to_json, JSON.generate("a"), JSON.dump([1]), Time.utc(2020).to_json]
JSON.pretty_generate({"a" => [1, {"b" => []}, [[]]], "c" => {}, "d" => {"e" => nil}})
[JSON.pretty_generate([]), JSON.pretty_generate({}), JSON.pretty_generate(1), JSON.pretty_generate({a: [1]}, indent: "    "), JSON.pretty_generate({a: [1]}, {space_before: " ", array_nl: "", object_nl: "\r\n"}), JSON.generate({a: [1]}, space: " "), JSON.generate({a: [1]}, indent: "\t"), JSON.pretty_generate({a: [1]}, object_nl: ""), JSON.pretty_generate([Float::NAN], allow_nan: true), JSON.generate("/", script_safe: true)]
c = Class.new { def to_json(*a) = {"x" => [1]}.to_json(*a) }; JSON.pretty_generate([c.new])
[Float::NAN].to_json
"\xff".to_json
JSON.pretty_generate([[[1]]], max_nesting: 2)
[JSON.parse('{"a": [1, 2.0, 1e2, -0, null, "\u00e9\ud83d\ude00\n"], "a2": 123456789012345678901234567890} '), JSON.parse("2"), JSON.parse('{"a":{"b":1}}', symbolize_names: true), JSON.parse("/* c */ [1]"), JSON.load(""), JSON.load(nil), JSON.load("[1]"), JSON.parse('{"a":1,"a":2}'), JSON["[1]"]]
["", "{", "[1,]", "{'a':1}", "nul", "[1] x", "01", "NaN", "a: 1", "\"\t\""].map { |s| JSON.parse(s) rescue $!.class }
JSON.parse("[" * 101 + "]" * 101)
JSON.parse(nil)
{"a" => [1, {"b" => nil}, []], :s => :t, "n" => "1", "t" => "true", "e" => "", "m" => "x\ny\n", 1.5 => {}, "u" => "é: x"}.to_yaml
["a".to_yaml, nil.to_yaml, 1.to_yaml, [].to_yaml, :a.to_yaml, YAML.dump({"a" => 1}), {"a" => {"b" => [1]}}.to_yaml(indentation: 4), ("word " * 30).strip.to_yaml(line_width: -1), "\xff".b.to_yaml, /a/i.to_yaml, Set[1].to_yaml, Time.utc(2020, 1, 2).to_yaml, Date.new(2020, 1, 2).to_yaml]
a = [1]; s = +"x"; h = {}; {"a" => a, "b" => a, "c" => s, "d" => s, "e" => h, "f" => h}.to_yaml
[YAML.load("a: [1, yes, ~, 1.5, '1', 0o7, 010]"), YAML.load(""), YAML.safe_load(""), YAML.unsafe_load(""), YAML.load("---\n"), YAML.load("# c\n", fallback: {}), YAML.safe_load("a: &x [1]\nb: *x", aliases: true), YAML.safe_load(":a: 1", permitted_classes: [Symbol]), YAML.load("a: {b: 1}", symbolize_names: true), YAML.unsafe_load("2020-01-02").to_s, YAML.load("text")]
YAML.safe_load(":a")
YAML.load("2020-01-02")
["a: &x 1\nb: *x", "a: [", "a: b: c"].map { |s| YAML.load(s) rescue $!.class }
[YAML.load_file("files/data.yaml"), JSON.load_file("files/sub/data.json"), File.open("files/data.yaml") { YAML.safe_load(_1) }]
[Digest::MD5.hexdigest("a"), Digest::SHA1.digest("a"), Digest::SHA256.base64digest("a"), Digest::SHA384.hexdigest("")[0, 9], Digest::SHA512.new.update("a").<<("b").hexdigest[0, 9], Digest::SHA2.new(512).digest_length, Digest::SHA2.hexdigest("a")[0, 9], Digest.const_get("MD5").new.to_s, Digest::MD5.file("files/lines.txt").hexdigest, Digest.hexencode("a"), Digest::SHA1.new.hexdigest("a")]
[OpenSSL::Digest.new("sha256").hexdigest("a"), OpenSSL::Digest::SHA1.hexdigest("a"), OpenSSL::Digest.hexdigest("MD5", "a"), OpenSSL::Digest.new("SHA224", "a").hexdigest, OpenSSL::Digest::SHA256.new.name, OpenSSL::HMAC.hexdigest("SHA256", "k", "d"), OpenSSL::HMAC.digest(OpenSSL::Digest.new("sha1"), "k", "d"), (OpenSSL::HMAC.new("k", OpenSSL::Digest.new("SHA256")) << "d").hexdigest]
[OpenSSL::KDF.pbkdf2_hmac("p", salt: "s", iterations: 10, length: 8, hash: "sha256"), OpenSSL::PKCS5.pbkdf2_hmac("p", "s", 3, 70, OpenSSL::Digest::SHA512.new).unpack1("H*"), OpenSSL::PKCS5.pbkdf2_hmac_sha1("p", "s", 1, 4), Zlib.crc32("abc"), Zlib.crc32("c", Zlib.crc32("ab")), Zlib.adler32("abc")]
[Base64.encode64("x" * 50), Base64.encode64(""), Base64.decode64("YW Jj\nZA"), Base64.decode64("YQ==YQ=="), Base64.decode64("é!Y"), Base64.strict_encode64("é"), Base64.strict_decode64("w6k="), Base64.urlsafe_encode64("\xff\xfe"), Base64.urlsafe_encode64("a", padding: false), Base64.urlsafe_decode64("__4")]
Base64.strict_decode64("YQ")
[Shellwords.escape("a b'c\n$é=~,:+/@%"), "".shellescape, ["a b", 1].shelljoin, %q(a "b \" \x" 'c \' d\ e '' f"g"h).shellsplit, Shellwords.split("  ")]
"a 'b".shellsplit
[CGI.escape("a b&é*~-_./"), CGI.unescape("a+b%C3%A9%z"), CGI.escapeHTML(%q(<a href="x">'&)), CGI.unescapeHTML("&lt;&amp;amp;&#233;&#x41;&nope;"), ERB::Util.url_encode("a b*~é"), ERB::Util.h(:"<"), CGI.escapeURIComponent("a b")]
[URI::DEFAULT_PARSER.escape("a b%é[]#?/<"), URI::DEFAULT_PARSER.escape("a/b", /[^a-z]/), URI::DEFAULT_PARSER.unescape("a%20+"), URI.encode_www_form_component("a b*~"), URI.encode_www_form(a: 1, b: [2, "x y"], c: nil), URI.decode_www_form("a=1&b=x+y"), URI.decode_www_form_component("a+%41")]
u = URI.parse("HTTPS://me:pw@Host.test:8443/a/b?x=1 2#f"); [u, u.scheme, u.user, u.password, u.userinfo, u.host, u.port, u.path, u.query, u.fragment, u.request_uri, u.is_a?(URI::HTTP), u.is_a?(URI), u.origin]
["http://h", "http://h:80/", "a/b", "/a?b", "mailto:a@b.test", "file:///etc/x", "puppet:///modules/a", "http://[::1]:1/", "ftp://h/a", "urn:a:b", "//h/p", "", "s3://b/k", "host:80", "ldap://h/dc=a", "file:/x"].map { u = URI(_1); [u.class, u.to_s, u.host, u.hostname, u.port, u.path, u.opaque] }
["http://a b", "http://h:x/", "é", ":a", "http://h/%z", "http://h/a|b"].map { URI.parse(_1) rescue $!.message }
u = URI("http://h/a"); u.scheme = "https"; u.host = "g"; u.path = "/b"; u.query = "q"; u.user = "u"; u.password = "p"; [u.to_s, u.port]
[URI.join("http://h/a/b", "c").to_s, URI.join("http://h/a/b/", "../c%20d?q").to_s, (URI("http://h/a?x") + "/z").to_s, URI.join("http://h", "a").to_s, URI.join("http://h/a", "//g/b").to_s, URI::HTTPS.build(host: "h", path: "/p", query: "a=1").to_s]
i = IPAddr.new("192.168.1.77/24"); [i, i.to_s, i.to_i, i.prefix, i.netmask, i.ipv4?, i.family, i.include?("192.168.1.9"), i === IPAddr.new("192.168.0.0/16"), i.to_range.first.to_s, i.to_range.last.to_s, i.succ.to_s, i.mask(8).to_s, i.reverse, i.private?, i.hton, (i | 5).to_s, (~i).to_s, i == "192.168.1.0", i.instance_variable_get(:@mask_addr), i.ipv4_mapped.to_s, i.to_range.first]
i = IPAddr.new("2001:DB8::1:0:0:1/64"); [i, i.to_s, i.to_string, i.to_i, i.prefix, i.ipv6?, i.reverse, i.to_range.last.to_s, i.include?(IPAddr.new("1.2.3.4")), i.netmask]
%w[:: ::1 [::1] ::ffff:1.2.3.4 ::1.2.3.4 1:0:0:2:0:0:0:3 1:0:2:3:4:5:6:7 1.2.3.4/255.255.0.0 0.0.0.0/0 fe80::1/10 1:: ::1:2].map { IPAddr.new(_1).to_s }
["", "a", "1.2.3", "1.2.3.256", "01.2.3.4", "1.2.3.4/33", "1.2.3.4/255.0.255.0", "1.2.3.4/", "1::2::3", " 1.2.3.4", "1.2.3.4/a", nil, 1].map { |s| IPAddr.new(s) rescue [$!.class, $!.message[/\A\w+ \w+|\A\w+/]] }
[IPAddr.new(1, Socket::AF_INET).to_s, IPAddr.new("10.0.0.0/30").to_range.map(&:to_s), %w[10.0.0.2 9.0.0.1].map { IPAddr.new(_1) }.sort.map(&:to_s), IPAddr.new("255.255.255.255").mask("20").to_s, IPAddr.new("::ffff:1.2.3.4").native.to_s, IPAddr.new_ntoh("\1\2\3\4".b).to_s, IPAddr.new("127.0.0.1").loopback?, [IPAddr.new("::1"), IPAddr.new("::1")].uniq.size]
t = Time.utc(2024, 2, 29, 13, 5, 9); [t, t.to_s, t.to_i, t.to_f, t.wday, t.yday, t.zone, t.iso8601, t.iso8601(3), t.rfc2822, t.httpdate, t.ctime, t + 0.5, t - 86400, t - Time.utc(2024), t.strftime("%-d %b %y %I%p %j %Z"), t.getlocal("+05:30"), t.getlocal("-08:00").iso8601, t > Time.at(0), t.thursday?, t.to_date, t == Time.at(t.to_i)]
[Time.at(0).utc, Time.at(1.5).utc.usec, Time.at(0, in: "+01:00"), Time.new(2020, 1, 2, 3, 4, 5, "-03:00"), Time.new(2020), Time.gm(2020, "feb", 30), Time.local(2020, "08"), Time.now.class]
Time.utc(2020, 13)
["2024-03-01T10:00:00Z", "2024-03-01 10:00:00.123 +0100", "2024/03/01", "Fri, 01 Mar 2024 10:00:00 GMT", "Mar  1 10:00:00 2024 GMT", "March 1, 2024", "20240301", "1 Mar 2024 10:00", "Fri Mar 1 10:00:00 UTC 2024", "20240301T100000Z"].map { Time.parse(_1) }
Time.parse("never")
[Time.strptime("01/03/2024 +0200", "%d/%m/%Y %z"), Time.strptime("86400", "%s"), Date.strptime("2024-061", "%Y-%j").to_s, DateTime.parse("2024-03-01T10:00:00+02:00").to_time.to_i, DateTime.new(2024, 3, 1, 10).to_s]
d = Date.new(2024, 1, 31); [d, d.to_s, (d + 30).to_s, (d >> 1).to_s, (d << 2).to_s, d.prev_year.to_s, d.cweek, d.jd, d.leap?, d.strftime("%A"), (d..d + 1).map(&:day), d < Date.parse("2024-02-01"), d.to_time, Date.valid_date?(2023, 2, 29), Date.new(2023, 2, -1).day, Date::MONTHNAMES[1], Date::ABBR_DAYNAMES]
Date.parse("2023-02-30")
["/a/b.rb", "a/", "/", "", "//a//b//", ".bashrc", "a.tar.gz", "a.", "a/.b.c", "../x"].map { [File.basename(_1), File.dirname(_1), File.extname(_1), File.basename(_1, ".*")] }
[File.basename("a.rb", ".rb"), File.basename(".rb", ".rb"), File.dirname("/a/b/c", 2), File.join("a", "/b/", "/c"), File.join("a//", "b"), File.join("", "a"), File.join(["a", ["b"]], ""), File.join, File.expand_path("../c", "/a/b"), File.expand_path("/a/./b/"), File.split("/a/b"), File.absolute_path?("a"), File.expand_path("~root")]
File.join("a", nil)
[File.fnmatch?("*.rb", "a/b.rb"), File.fnmatch?("*.rb", "a/b.rb", File::FNM_PATHNAME), File.fnmatch?("*", ".a"), File.fnmatch?("{a,b}", "a"), File.fnmatch?("{a,b}", "a", File::FNM_EXTGLOB), File.fnmatch?("**/[a-c]?", "x/y/bz", File::FNM_PATHNAME)]
f = "files/lines.txt"; [File.read(f), File.read(f, 3), File.binread(f).encoding, File.readlines(f), File.readlines(f, chomp: true), File.foreach(f).first, IO.read(f, 3, 4), File.open(f) { [_1.gets, _1.read(2), _1.readlines, _1.eof?, _1.gets] }, File.open(f).each_line.map(&:strip), File.open(f, "r").grep(/o/), File.size(f), File.read(f, encoding: "utf-8").encoding]
[File.exist?("files"), File.file?("files"), File.directory?("files"), File.readable?("nope"), File.zero?("files/empty.txt"), File.size?("files/empty.txt"), File.symlink?("files"), File.executable?("files/lines.txt"), File.stat("files").directory?, File.ftype("files"), Dir.exist?("files/sub"), FileTest.file?("nope"), File.mtime("files").class]
File.read("nope")
File.read("files")
File.stat("nope")
Dir.entries("nope")
raise Errno::EACCES, "x"
[Dir.glob("files/*"), Dir["files/**/*.{txt,json}"], Dir.glob("files/**/"), Dir.glob("*", base: "files/sub"), Dir.glob(["files/.h*", "files/nope"]), Dir.glob("files/**/*"), Dir.glob("./files/s?b/*/"), Dir.children("files/sub").sort, Dir.entries("files/sub").sort, Dir.chdir("files") { Dir["*.yaml"] + [File.size("lines.txt")] }]
p = Pathname.new("/a/b.rb"); [p, p.basename, p.dirname, p.extname, p.parent, p + "../c", p / "d", p.join("x", "/y"), p.absolute?, p.sub_ext(".x"), p.each_filename.to_a, p.ascend.to_a, p.relative_path_from(Pathname("/a/c")), Pathname("a/./b/../c//").cleanpath, Pathname(".") + "a", Pathname("a") + ".", Pathname("a") + "../..", Pathname("/") + "..", Pathname("a/") + "b/", Pathname("a").descend.to_a, p == Pathname("/a/b.rb"), File.basename(p), p.split]
[Pathname("files/lines.txt").read, Pathname("files").directory?, Pathname("files/sub").children.sort, Pathname("files").glob("*.yaml"), Pathname("nope").exist?]
io = StringIO.new; io << "a" << 1; io.puts "b", ["c\n"]; io.puts; io.print 1, 2; io.printf("%02d", 3); io.rewind; io.write("X"); [io.string, io.gets, io.read, io.eof?, StringIO.new("a\nb").each_line.to_a]
s = StringScanner.new("ab 12 é"); [s.scan(/\d/), s.scan(/(a)b/), s[1], s.skip(/\s+/), s.check(/\d+/), s.pos, s.scan_until(/ /), s.pre_match, s.matched, s.rest, s.getch, s.eos?]
ENV["PULLET_X"] = "1"; r = [ENV["PULLET_X"], ENV.fetch("PULLET_Y", 2), ENV.key?("PULLET_X"), ENV.to_h["PULLET_X"]]; ENV["PULLET_X"] = nil; r << ENV["PULLET_X"]
[Etc.getpwnam("root").uid, Etc.getpwuid(0).dir, Etc.getgrgid(0).name, Etc.getgrnam("root").mem, (Etc.getpwnam("no such") rescue $!.message)]
v = Gem::Version; [%w[1.10 1.9 1.9.a 1.9.0.1 1.9-rc1 2].map { v.new(_1) }.sort.map(&:to_s), v.new("1.0") == v.new("1"), v.new("1.2.b3").segments, v.new("1.2.3").bump, v.new("1.a").prerelease?, v.correct?("x"), v.new(1.5) > v.new("")]
Gem::Version.new("a.b")
["~> 1.2", "~> 1.2.0", ">= 1.3", "!= 1.3", "1.3"].map { Gem::Requirement.new(_1).satisfied_by?(Gem::Version.new("1.3.0")) }
[Timeout.timeout(5) { 1 }, Timeout.timeout(nil) { 2 }, (Timeout.timeout(0.01) { sleep 5 } rescue [$!.class, $!.message]), (Timeout.timeout(0.01, IOError) { loop { } } rescue $!.class)]
[Dir["files/{lines,empty}.txt"], Dir["files/*.{yaml,txt}"], Dir["files/{sub,.}/*.{yaml,json}"]]
[Dir["files/*.{txt,yaml}"], Dir["files/**/*.{txt,yaml}"]]
t = Tempfile.new(["a", ".x"]); t.write("é"); t.puts 1; t.close; path = t.path; [File.read(path), File.extname(path), File.stat(path).mode & 0o777, t.unlink, t.path, File.exist?(path)]
path = nil; [Tempfile.create("a") { |t| t << "x"; t.flush; File.read(path = t.path) }, File.exist?(path)]
t = Time.utc(2020, 1, 2, 3, 4, 5, 678900); [t.round, t.floor(1), t.ceil(2), t.to_a, t.to_datetime.to_s]
h = YAML.safe_load('{a: [!ruby/regexp /^db\d+/, !ruby/regexp "/a/b/im"], !ruby/regexp /k/ : 1}', permitted_classes: [Regexp]); [h, h["a"][0].match?("db1")]
YAML.safe_load("!ruby/regexp /a/")
YAML.unsafe_load("!ruby/regexp a")
[Date.new(2020, 3, 1) - Date.new(2020, 1, 1), (Date.new(1999, 1, 1) - Date.new(2400, 1, 1)).to_i, DateTime.new(2020, 1, 2, 6) - Date.new(2020, 1, 1)]
[["a", "b,c", nil, "", 'q"', 1.5, "x\ny", " s"].to_csv, [1, nil].to_csv(force_quotes: true), CSV.generate_line(["a;b", "c,d"], col_sep: ";", row_sep: ""), CSV.generate { _1 << [1, 2] << [] << [nil] }]
[CSV.parse("a,,\"\"\r\n\r\n\"x\"\"\r\ny\",z,"), CSV.parse(""), CSV.parse("a\n\nb\n", skip_blanks: true), CSV.parse_line("a::b\nc", col_sep: "::"), "1,2".parse_csv, CSV.parse_line("")]
t = CSV.parse("a,b\n1,2\n3\n4,5,6\n", headers: true); [t.size, t.map(&:to_h), t.map { [_1["b"], _1[0], _1["z"]] }, t.first.headers, t.first.fields, t.first.to_s]
rows = []; [CSV.parse("a\nb\n") { rows << _1 }, rows]
CSV.parse("a\n\"b")
CSV.parse("a\"b")
CSV.parse("\"a\"b")
%w[192.0.2.1 256.1.1.1 01.2.3.4 1.2.3 :: ::1 1:2:3:4:5:6:7:8 1:2:3 ::ffff:1.2.3.4 fe80::1%eth0 2001:db8::1%eth0 1::2::3 host].map { [_1.match?(Resolv::IPv4::Regex), _1.match?(Resolv::IPv6::Regex), _1.match?(Resolv::AddressRegex)] }
q = CGI.parse("a=1&a=b+c&d&e=%26"); [q, q["z"]]
YAML.safe_load(":a: :b", permitted_classes: [Symbol], permitted_symbols: [:a, "b"])
YAML.safe_load(":a: :b", permitted_classes: [Symbol], permitted_symbols: [:a])
YAML.safe_load(":a", permitted_symbols: [:a])
[JSON.load("[NaN, -Infinity, 1e3]"), JSON.parse('{"NaN": Infinity}', allow_nan: true), (JSON.parse("[NaN]") rescue $!.class)]
[Time.utc(2024, 1, 1, 0, 0, 5.1), Time.utc(2024, 1, 1, 0, 0, Rational(7, 2)), Time.utc(2024, 1, 1, 0, 0, 1.5, 7), Time.utc(2024, 1, 1, 0, 0, 1, 0.5), Time.new(2024, 1, 1, 0, 0, 0.25, "+01:00"), (Time.utc(2024, 1, 1, 0, 0, 1, -1) rescue $!)]
