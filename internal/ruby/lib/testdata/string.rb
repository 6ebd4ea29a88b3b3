["héllo".length, "héllo".bytesize, "héllo"[1], "héllo"[1, 3], "héllo"[-3..], "abc"[3], "abc"[3, 1], "abc"[4, 1], "abc"[1...-1], "abc"[-5..1]]
["hello"[/l+/], "hello"[/(h)(e)/, 2], "hello"[/(?<x>o)/, "x"], "hello"["ell"], "hello"["z"], "hello"[..1], "hello"[2..0]]
s = +"hello"; s[0] = "J"; s[-2..] = "ly"; s[/l+/] = "L"; s["y"] = "!"; s[1, 0] = "_"; s
s = +"abc"; s[5] = "x"
s = +"abc"; s["z"] = "x"
s = +"hello"; [s.slice!(1, 2), s.slice!(/o/), s.slice!(9), s]
"abc".freeze << "d"
s = +"a"; s << "b" << 99 << 233; s.concat("x", "y").prepend("1", "2").insert(1, "-").insert(-1, "$").insert(-3, "^")
"abc".dup.insert(-6, "x")
"a" + 1
"a" + nil
"a" * -1
"a" < 1
["a" <=> "b", "a" <=> 1, "a".casecmp("B"), "É".casecmp?("é"), "a".casecmp(1), "a".eql?("a"), "b".between?("a", "c"), "z".clamp("a", "f")]
["hÉllo wORLD ß".upcase, "hÉllo wORLD".downcase, "éLLO wORLD".capitalize, "hÉllo wORLD".swapcase, "é".upcase(:ascii), "".capitalize, "ΑΣ".downcase]
[(+"A").upcase!, (+"a").upcase!, (+"a").strip!, (+"a").chomp!, (+"aa").reverse!, (+"a").squeeze!, (+"a").sub!(/a/, "a"), (+"a").gsub!(/b/, "")]
[" \ta b\n\0".strip, "\0 a ".lstrip, " a \0".rstrip, "a\r\n".chomp, "a\n\r".chomp, "a\n\n".chomp, "a\r\n\n".chomp(""), "abc".chomp("bc"), "a\r\n".chop, "é".chop, "".chop]
["abc".delete_prefix("a"), "abc".delete_suffix("z"), "abc".start_with?("x", "a"), "abc".start_with?(/b/), "abc".start_with?(/a./), "abc".end_with?("bc")]
["ab".center(7, "12"), "é".ljust(3), "ab".rjust(5, "é"), "abc".center(2), "a".ljust(-1)]
"a".ljust(3, "")
[" a  b c ".split, " a  b c ".split(" ", 2), " a  b c ".split(" ", -1), " a b".split(/ /), "a,b,,c,,".split(","), "a,b,,".split(",", -1), "a,b,c".split(",", 2), "abc".split(""), "abc".split("", 2), "".split(",")]
["a1b22c".split(/(\d)/), "a, b".split(/,\s*/), "a b ".split(nil), "a b".split(" ", 1), "a  ".split(" ", 2), "abc".split("", -1), ",a".split(","), "a.b".split("."), "  ".split(" ", -1), "a\0b".split]
"a".split(1)
["a\nb\r\n\nc".lines, "a\nb\r\n".lines(chomp: true), "a-b-".lines("-"), "a\n\n\nb\nc".each_line("").to_a, "".lines, "a\nb".each_line.map(&:chomp)]
["hé".chars, "hé".bytes, "hé".codepoints, "hé".each_char.with_index.to_a, "é".ord, "abc".chr, "abc".getbyte(-1), "héllo".byteslice(0, 3), "abc".sum]
"".ord
["héllo".index("l"), "héllo".index(/l/, 3), "héllo".rindex("l"), "hello".rindex(/l/), "hello".rindex("l", 2), "a".index("b"), "abc".index("", 3), "abc".index("a", 4), "abc".index("c", -1), "abc".rindex("")]
["a=b=c".partition("="), "a=b=c".rpartition("="), "abc".partition("x"), "abc".rpartition("x"), "a12b".partition(/\d+/), "a12b".rpartition(/\d+/)]
["hello".sub("l", "L"), "hello".gsub(/l/) { $&.upcase }, "a.b".gsub(".", "\\0\\0"), "ab".gsub(/(a)(b)/, '\2\1'), "ab".gsub(/[ab]/, "a" => "1"), "abc".gsub("", "-"), "a'b".gsub("'", "\\\\'"), "ab".sub(/(?<x>a)/, '<\k<x>>'), "a b".gsub(/ /, '\\')]
"ab".gsub(/(.)/) { "#{$1}#{$`.size}" } + $1
"ab".gsub(/./).with_index { |m, i| m * (i + 1) }
"ab".sub(/a/)
"ab".gsub(/a/, nil)
"ab".gsub(nil, "")
"ab".sub(/a/, '\k<x>')
["a1b22".scan(/\d+/), "a1b22".scan(/([a-z])(\d)?/), "aaa".scan("aa"), "ab".scan(//)]
r = []; "a1b2".scan(/(.)(\d)/) { |a, b| r << b + a + $1 }; r
["hello".tr("el", "ip"), "hello".tr("a-y", "b-z"), "hello".tr("^l", "*"), "hello".tr("el", ""), "hello".tr("a-z", "A"), "a-b".tr("-", "_"), "a-b".tr("a\\-b", "123"), "héé".tr("é", "e"), "aabb".tr_s("ab", "x"), "a^b".tr("^", "-"), "a\\b".tr("\\", "/"), "a.b-".tr(".-", "_")]
"a".tr("z-a", "x")
["hello".delete("l"), "hello".delete("a-z", "^l"), "hello".count("lo"), "aaabbb".squeeze, "aaabbb".squeeze("a"), "héllo".reverse]
%w[a az Az zz a9 Zz 9 1.9 1.9.9 a-9 -9 a.z *** 0099 <<koala>> zz99 host09 1.z].map(&:succ) << "".succ
[("a".."e").to_a, ("08".."11").to_a, ("9".."11").to_a, ("x".."ab").to_a, ("a"..."c").to_a, ("host01".."host03").to_a, ("b".."a").to_a, ("A".."c").count, "a8".upto("b1").to_a, ("aa".."b").to_a]
["12abc", " -12", "1_000", "1__0", "0x1A", "abc", "", "+5", "- 5", "012", "123456789012345678901234567890"].map(&:to_i)
["ff".to_i(16), "0xff".hex, "0b11".to_i(2), "z".to_i(36), "755".oct, "0x1f".oct, "0o17".to_i(8), "0b1".to_i(16), "010".to_i(0)]
["1.5x", "1e3", ".5", "1.", "1_0.2_5", "-1.5e-2", "abc", "1e", "1.e3", " 2", "0x1A", "e5"].map(&:to_f)
["a\tb\n\"\\\#{x}\#$a#b\e\0\x7f", "é\u200b\u{1F600}", "\xff", "é".b, "é".dump, "\u{1F600}\x01".dump]
["é".encoding, "é".b.encoding, "é".b.length, "\xff".valid_encoding?, "é".ascii_only?, "é".b == "é", "a".b == "a", "é".b.force_encoding("utf-8") == "é", String.new.encoding.name]
["é".encode("ISO-8859-1").bytes, "é".encode("UTF-16LE").bytes, "\xe9".dup.force_encoding("ISO-8859-1").encode("UTF-8"), "é€".encode("US-ASCII", undef: :replace), "a\xffb".encode("UTF-8", invalid: :replace, replace: "?"), "\xe9".encode("UTF-8", "Windows-1252")]
"é".encode("US-ASCII")
"\xff".b.encode("UTF-8")
"é" + "\xff".b
["a\xffb\xe2\x82".scrub, "a\xff".scrub(""), "e\u0301".unicode_normalize.length, "\xff\xfe".b.gsub(/./n, "x"), "é".b.upcase]
"\xff" =~ /a/
["%s-%05d-%.2f-%x-%o-%e" % ["a", 42, 1.005, 255, 8, 12345.678], "%-5s|%5s|%+d|%08b|%c%c|%%" % [:a, nil, 3, 5, 65, "é"], "%<a>d %{b}" % {a: 1, b: 2}, "%p" % [nil], "%d" % "0x1f", "%d" % -1.5, "%s" % 1, "%x" % -255]
"%d" % "a"
"%d" % nil
"%s %s" % ["a"]
"%{a}" % {}
format("%{a}", {})
[:a, :"a b", :a?, :a=, :[]=, :+, :"9a", :@a, :@@a, :$a, :"", :é, :"a-b", :A, :"a?b", :"=", :"&&"]
[:ab.length, :ab.upcase, :ab[0], :a <=> :b, :a <=> "a", :ab.start_with?("a"), :a.to_proc.call(Struct.new(:a).new(1)), :a.succ, :ab =~ /b/, %i[b a].sort]
[[1, 2].pack("C*"), [1, 2].pack("nN"), [-2].pack("s>"), [1].pack("Q"), ["ab", "cd", "e"].pack("a3A3Z*"), ["616"].pack("H*"), ["0110000101"].pack("B*"), [233, 8364].pack("U*"), ["x" * 50].pack("m"), ["abc"].pack("m0"), [1.5].pack("G"), ["16"].pack("h2x2")]
["\x01\x02\xff\xff".unpack("nC*"), "\xff\xff".unpack("s"), "\xff".unpack("cC"), "ab  \0".unpack("A*"), "a\0b".unpack("Z*a"), "ab".unpack1("H*"), "a".unpack("B*"), "a".unpack("b3"), "é€".unpack("U*"), "YWJj\n".unpack("m"), ("\xff" * 8).unpack1("Q"), "abcd".unpack("a2x1a")]
[1].pack("CC")
["test".crypt("$1$1"), "secret".crypt("$1$saltsaltsalt"), "".crypt("$1$a$"), "secret".crypt("ab"), "a much longer password".crypt("./")]
["secret".crypt("$5$salt"), "sécret".crypt("$6$0123456789abcdefXYZ$junk"), ("x" * 100).crypt("$6$rounds=1000$s"), "".crypt("$5$"), ("y" * 40).crypt("$5$rounds=1234$s$")]
["secret".crypt("$2b$04$abcdefghijklmnopqrstuv"), ("z" * 80).crypt("$2y$05$ABCDEFGHIJKLMNOPQRSTUu"), "".crypt("$2a$04$......................")]
"a".crypt("$9$x")
"a".crypt("$6$rounds=1$x")
"a".crypt("x")
m = "héllo wörld".match(/(?<a>l+)o (?<b>x)?/); [m, m[:a], m[2], m[-2], m.pre_match, m.post_match, m.offset(1), m.begin(0), m.end(0), m.names, m.named_captures, m.captures, m.values_at(0, :a), m.size, m[0..1]]
"a".match(/a/)[:z]
["é1" =~ /\d/, /a/ =~ nil, /a/ === :a, /a/ === 1, "ab".match?(/b/, 2), /b/.match("abb", 2).begin(0), "a.c".match("a.c")[0], /a/.match("a") { |m| m[0] * 2 }, "a" !~ /b/]
"abc" =~ /b/; "z".match?(/z/); [$~, $`, $', Regexp.last_match(0), Regexp.last_match.regexp]
[Regexp.escape("a.b*c d-e\n"), Regexp.union("a.b", /c/i), Regexp.union([]), Regexp.union(%w[a b]), Regexp.new("a/b", Regexp::IGNORECASE | Regexp::MULTILINE), Regexp.new("a", true), /a/ix.options, /a/ == /a/, /a/ == /a/i, "#{/a/m}", {/a/ => 1}[/a/]]
Regexp.new("(")
"a" =~ "a"
/a/ =~ 1
[Integer("0x1f"), Integer(" 1_0 "), Integer("010"), Integer("11", 2), Integer(2.9), Integer("z", exception: false), Float("1e3"), Float("0x1p3"), Float(1), String(nil), Array(nil), Array(a: 1), Array(1..2), Array("a"), Hash([]), Hash(nil)]
Integer("1.5")
Integer(nil)
Integer([])
Integer("08")
Float("1.")
Float("")
Float(nil)
Hash(1)
[%q(<a b="é">'&).encode(xml: :text), %q(<a b="é">'&).encode(xml: :attr), "é".encode("US-ASCII", xml: :text)]
s = +"abc"; copy = s.dup; s.setbyte(0, 65); part = s[0, 2]; s.setbyte(1, 66); s << "d"; key = s.to_sym; s.setbyte(-1, 324); [s, copy, part, key]
[(+"ab").tr!("a", "a"), (+"ab").tr!("x", "y"), (+"aab").tr_s!("b", "b")]
