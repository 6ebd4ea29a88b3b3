# Each paragraph is a program on YAML, URI or Digest. test/ruby/record.sh writes formats.want.

puts({ backends: %i[yaml eyaml], yaml: { datadir: '/d/%{::env}' }, 'a b': 1, '': 2, nil => :"", 1.5 => :'1', true => :true }.to_yaml)

puts ['', ' a', 'a ', 'yes', 'No', 'y', 'null', '~', '1', '1.0', '1e3', '0x1', '0o7', '010', '089', '1_0', '1:30', '.5', '.inf', '2024-01-01', ':a', '- a', 'a: b', 'a #b', '#a', '*a', '&a', '!a', '%a', '@a', '`a', '"a', "'a", '[a', '{a', '|', '>', '?', '-', '=', '<<', '1,000', '1.2.3', '0:0'].to_yaml

puts ["a\nb", "a\nb\n", "a\n\n", "\na", " a\nb", "a \nb", "a\tb", "a\r\nb", "\e[0m", 'é', "\u2028", "\u{1F600}", "\0", 'word ' * 30, 'x' * 100, "\xff".b].to_yaml

a = [1]; h = { 'k' => a }; s = 'text'; puts({ 'a' => a, 'b' => a, 'c' => h, 'd' => h, 'e' => s, 'f' => s, 'g' => {}, 'h' => [[]] }.to_yaml)

puts [nil, 1e20, 1e-5, -0.0, Float::INFINITY, Float::NAN, 2**70, Time.utc(2024, 1, 2, 3, 4, 5), Date.new(2024, 1, 2), /a/i].to_yaml, nil.to_yaml, 'a'.to_yaml, 1.to_yaml, :a.to_yaml, [].to_yaml, ''.to_yaml

puts({ [1, 2] => 1, { 'a' => 1 } => 2, 'k' * 130 => 3, "a\nb" => 4 }.to_yaml, { 'a' => [{ 'b' => [1] }] }.to_yaml(indentation: 4), YAML.dump({ 'a' => 'w ' * 60 }, line_width: -1))

p YAML.load("- :a\n- :\"b c\"\n- ':d'\n- !ruby/symbol e\n- !ruby/sym f\n- :g: :h\n- ::i\n- ':'\n")

p YAML.safe_load("base: &b {x: 1, y: 2}\none: {<<: *b, y: 3}\ntwo: {y: 3, <<: [*b, {z: 4}]}\n'<<': 1\n", aliases: true)

v = YAML.unsafe_load("a: &l [1]\nb: *l\n"); v['a'] << 2; p v, v['a'].equal?(v['b']); puts v.to_yaml

p YAML.load("[!!str 1, !!int '2', !!float '3', !!binary YQ==, !!null '', ! 4, !own 5, !own {a: 1}, !!bool 'yes', !!seq [1]]")

p YAML.load("[0o7, 010, 0x1f, 0b11, 1_000, '1', 1:30, 1:30.5, +1, 1., .5, 1e3, 1.0e+3, -.inf, .NaN, on, Off, y, ~, Null, 09, 1__0, 0.1_0]")

p YAML.unsafe_load("- 2024-01-02\n- 2024-01-02 03:04:05 +01:00\n- 2024-01-02T03:04:05.5Z\n- 2024-13-45\n").map { [_1.class, _1.to_s] }

["a: 2024-01-02", "a: :b", "a: *x", "a: &x 1\nb: *x", "a: [", "a: 1\n b: 2", "--- !ruby/object:Foo {}", "\ta: 1"].each { |t| p YAML.safe_load(t) rescue p $!.class }

p YAML.load("a: |+\n  x\n\nb: >-\n  y\n  z\n\n  w\nc: |2\n    q\nd: \"\\x41\\u00e9\\\n  b\"\ne: 'it''s\n  so'\n? f\n: g\na2:\n"), YAML.load("--- 1\n--- 2\n"), YAML.load(''), YAML.load("\uFEFFa: 1\r\n")

p YAML.load("a: 1\nb: {c: 2}", symbolize_names: true), YAML.load("a: x", freeze: true).then { [_1.frozen?, _1['a'].frozen?] }, YAML.load("a: 1\na: 2"), YAML.safe_load('', fallback: {})

p YAML.safe_load('- :a', permitted_classes: [Symbol]); p((YAML.load('[:b]') rescue $!.class))

p YAML.load_stream("--- 1\n--- [2]\n"); puts YAML.dump_stream(1, [2])

%w[http://a:80/ https://a:80 HTTP://A:080/%7e ftp://u:p@h/d/f;type=i amqp://u:p%40@h:5672/%2f postgresql:///db mysql+pymysql://u@[::1]:3306/d?x=1
   file:/a file://h/a mailto:a@b.c puppet:///modules/m/f s3://b/k ldaps://h/dc=a?cn?sub?(x=1) //h ?q #f a:1 git@h:r.git http://h:x http://a_b/ http://h/a|b].each do |t|
  u = URI.parse(t); p [u.class, u.to_s, u.scheme, u.userinfo, u.host, u.port, u.path, u.query, u.opaque]
rescue URI::Error => e
  p e.class
end

%w[g ./g g/ /g //g ?y #s ../g ../../../g . .. g/../h a%20b g//h ../%2e].each { |r| puts URI.join('http://u@a:8/b/c/d;p?q', r) }; puts URI.join('http://a', 'b'), URI('http://a/b/') + 'c'

u = URI('http://u:p@a/b?c#d'); u.port = 8080; u.password = 'x%40'; u.path += '/e'; u.query = URI.encode_www_form(a: [1, 2], 'b c': 'é&'); u.fragment = nil; puts u
u.scheme = 'https'; u.port = 443; puts u; u.host = 'z'; puts u; u.user = nil; puts u, u.request_uri, u.hostname

p URI.encode_www_form_component("a b*~+/é"), URI::DEFAULT_PARSER.escape('a b%#[é]'), URI::DEFAULT_PARSER.escape('a@b', /[^a-z]/), CGI.escape('a b*~'), ERB::Util.url_encode('a b~'), URI.decode_www_form('a=1&b&c=+%41')

p URI::HTTPS.build(host: 'a', port: 443).to_s, URI::HTTP.build(host: 'a', port: 443, query: 'x=1').to_s, URI::Generic.build(scheme: 'rabbit', userinfo: 'u:p', host: '[::1]', port: 1, path: '/').to_s, URI.split('http://u@h:1/p?q#f')

p 'http://a/b'.match?(URI::DEFAULT_PARSER.make_regexp), ('nope' =~ /\A#{URI::DEFAULT_PARSER.make_regexp(%w[http])}\z/), URI('http://a') == URI('http://a:80'), { URI('http://a') => 1 }[URI('http://a')], URI('http://a/b').to_json

d = Digest::SHA256.new; d << 'a' << 'b'; c = d.clone; d.update('c'); p d.hexdigest, c.base64digest, d == Digest::SHA256.hexdigest('abc'), d.digest.bytesize, d.reset.hexdigest[0, 8], d.inspect

p Digest::MD5.hexdigest('é').hex % 60, Digest::SHA1.digest('a').unpack1('H*'), Digest::SHA2.new(384).hexdigest('a')[0, 8], Digest::SHA512.base64digest(''), Digest.const_get('SHA1').hexdigest('a'), Digest('MD5').name

p '*' + Digest::SHA1.hexdigest(Digest::SHA1.digest('pw')).upcase, '{SSHA}' + Base64.strict_encode64(Digest::SHA1.digest('pw' + 'salt') + 'salt'), OpenSSL::Digest::SHA256.hexdigest('a'), OpenSSL::Digest.digest('MD5', 'a').size

k = OpenSSL::KDF.pbkdf2_hmac('pw', salt: 's', iterations: 4096, length: 32, hash: OpenSSL::Digest::SHA256.new)
p Base64.strict_encode64(OpenSSL::HMAC.digest(OpenSSL::Digest.new('sha256'), k, 'Client Key')), OpenSSL::HMAC.hexdigest('SHA1', '', ''), Zlib.crc32('a'); Digest::MD5.hexdigest(nil)
