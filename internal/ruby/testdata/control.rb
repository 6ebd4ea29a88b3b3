# Each paragraph is a program on ensure, retry, timeouts or syntax that modules use. test/ruby/record.sh writes control.want.

n = 0
begin; n += 1; Timeout.timeout(0.01) { begin; sleep; ensure; p [:ensure, n]; end }; rescue Timeout::Error; retry if n < 3; p :gave_up; end

def f; yield; ensure; p :cleanup; end
def g; f { return 1 }; 2; end
p g, [1, 2].each { |x| f { break x } }, catch(:a) { f { throw :a, 3 } }, [1].map { f { next 4 } }

def f; raise 'a'; ensure; return 5; end
def g; 1; ensure; 2; end
def h; [1, 2].each { |x| begin; next; ensure; p x; end }; end
p f, g, h

def f; begin; return 1; ensure; return 2; end; end
i = 0; while i < 3; begin; i += 1; raise 'x'; ensure; break; end; end; p f, i

begin; begin; raise 'a'; ensure; raise 'b'; end; rescue => e; p e.message, e.cause.message; end; p $!

begin; Timeout.timeout(5) { Timeout.timeout(0.01, ArgumentError, 'inner') { sleep } }; rescue ArgumentError => e; p e.message; end
begin; Timeout.timeout(0.01) { begin; Timeout.timeout(5) { sleep }; rescue Timeout::Error; p :wrong; end }; rescue Timeout::Error => e; p e.message; end

begin; Timeout.timeout(0.01) { begin; loop {}; rescue => e; p :swallowed; end }; rescue Timeout::Error; p :out; end

tries = 0
def attempt(max)
  tries ||= 0
  yield tries
rescue IOError, Errno::ENOENT => e
  (tries += 1) < max ? retry : raise(e.class, "after #{tries}")
else
  p :fine
ensure
  p [:done, tries]
end
attempt(3) { |n| raise IOError if n < 2 }; attempt(2) { raise IOError }

n = 0
begin; raise 'x' if (n += 1) < 3; p n; rescue; n < 5 and retry; end
begin; raise 'x' if (n += 1) < 6; p n; rescue; case n when 0..9 then sleep(0) && retry end; end

r = [1, 2].map do |x|
  raise 'odd' if x.odd?
  x
rescue RuntimeError
  :saved
else
  :else
ensure
  print '.'
end
p r

x = Integer('z') rescue -1; y = (raise 'a' rescue $!.message); a, b = raise rescue [1, 2]; p x, y, a, b

begin; raise Class.new(StandardError) { def message = 'own' }; rescue *[IOError, StandardError] => e; p e.message; end
begin; exit 3; rescue SystemExit => e; p e.status; ensure; p :last; end

begin; begin; raise 'a'; rescue => e; raise TypeError, 'b', e.backtrace; end; rescue => e; p e.cause.class; end
begin; begin; raise 'a'; rescue; raise 'b', cause: nil; end; rescue => e; p e.cause; end
e = RuntimeError.new('x'); begin; raise e, 'y'; rescue => f; p f.message, e.message, f.equal?(e); end

def opts(a, b = {}, *c, d: 1, **e, &f) = [a, b, c, d, e, f&.call]
p opts(1), opts(1, x: 2), opts(1, { x: 2 }), opts(1, 2, 3, d: 4, 'e' => 5) { 6 }, opts({ a: 1 }), opts(*[1, 2], **{})

def old(name, options = {}) = options
def all(...) = old(...)
def anon(*, **, &) = old(*, **, &)
p old(1, a: 2), old(1, 'a' => 2), all(1, b: 3), anon(1, c: 4); x = 1; p({ x:, y: 2 })

a, (b, *c), d = 1, [2, 3, 4], 5; e, = [6, 7]; *f, g = 8, 9; a, b = b, a; h = *nil; i, j = 1; p [a, b, c, d, e, f, g, h, i, j]
{ a: [1, 2] }.each_with_index { |(k, (x, y)), n| p [k, x, y, n] }; { a: 1 }.each_with_object([]) { |(k, v), l| p k, v, l }

h = Hash.new { |s, k| s[k] = Hash.new(0) }; h[:a][:b] += 1; h[:c]; o = Struct.new(:v).new; o.v ||= []; o.v <<= 1; o&.v += [2]; p h, o.v

case '1.2.3' when /\A(\d+)\.(\d+)/ then p $1, $2, $~.post_match, Regexp.last_match(0) end
if /(?<major>\d+)\.(?<minor>\d+)/ =~ 'v10.4' then p major, minor end; p 'ab'.gsub(/(a)(b)/) { $2 + $1 }, 'a.b'[/\.(\w)/, 1], $1

text = <<~TEXT.lines.map(&:chomp) + [<<-'RAW']
  a
    b #{1 +
  1}
  c\td
TEXT
  #{x}
  RAW
p text

v = if false then 1 end; w = case when v then 1 else 2 end; u = while false do end; t = (1; 2); s = begin; 3; end unless v
p v, w, u, t, s, (not true), (true and nil or 4), defined?(zz), defined?(String), defined?(puts), defined?(@a), defined?(yield)

i = 0; begin i += 1 end until true; i += 1 while i < 5; for a, b in [[1, 2]] do end; p i, a, b, 1.step(10, 4).to_a, 3.downto(1).to_a, (1..10).step(5).to_a

module PuppetX; module Acme; VERSION = 1; class Util; class << self; attr_accessor :cache; def v = VERSION; private def x = 1; end; end; end; end
class PuppetX::Acme::Util; def self.w = (VERSION rescue 'not lexical'); end
u = PuppetX::Acme::Util; u.cache = 1; p u.v, u.w, u.cache, u.name, Object.const_get('PuppetX::Acme::VERSION'); u.x

module Helpers; def self.included(b) = b.extend(Statics); module Statics; def prop(*ns) = ns.each { |n| define_method(n) { @h[n] }; define_method("#{n}=") { |v| @h[n] = v } }; end; end
class P; include Helpers; prop :a, :b; def initialize = @h = {}; end
x = P.new; x.a = 1; p x.a, x.b, P.instance_methods(false).sort

module M; extend self; def a = 1; module_function; def b = 2; end
class C; @@n = 0; @own = 1; def self.bump = @@n += 1; def self.own = @own; end; class D < C; end; D.bump; p M.a, M.b, C.bump, D.own

p [[1, 'b'], [1, 'a'], [0, 'z']].sort, %w[a B c].sort_by { [_1.size, _1.downcase] }, %w[10 9].max_by(&:to_i), { b: 1, a: 2 }.sort.to_h, { a: 1 }.min_by { |_, v| v }
p [1, 2, 3].each_cons(2).map { |a, b| b - a }, %w[a b].each_with_index.map { |s, i| "#{i}#{s}" }, %w[a b].map.with_index(1).to_a, [1, 2].zip([3, 4]).to_h

p '%-5s|%05.1f|%+d|%#x|%o|%e|%3$s' % ['a', 2.55, 3, 255, 8, 1234.5] rescue p $!.class
p format('%<a>s %{b} %%', a: 1, b: 2), 1234567.to_s.reverse.scan(/\d{1,3}/).join(',').reverse, 0o644.to_s(8), '0644'.to_i(8), 10.0 / 3, 1e16, 2.5.round, 7.fdiv(2)

p 1.0 % 0, 1 % 0.0, -7 / 2, -7 % 3, 2**-1, 10.pow(20), (2**30 * 0.8).to_i, 1024.0**3, Math.log2(1024).to_i, (Math.log(1000) / Math.log(10)).floor

config = { 'db' => { 'port' => 5432, 'hosts' => %w[a b] } }
case config.transform_keys(&:to_sym)
in { db: { port: Integer } } then p 1
in { db: Hash => h } if h.key?('port') then p h['hosts']
end
[1, [2, 3]] => [a, [*, b]]; p a, b; 5 => String

l = ->(a, b = 2) { return a + b }; pr = proc { |a, b| [a, b] }; m = 5.method(:+)
p l.(1), l[1, 1], pr.call([1, 2]), pr.yield(1, 2, 3), [1].map(&m), (l >> m).call(1), l.curry[1], [[1, 2]].map(&pr); l.call

s = 'a'.dup; t = s; s << 'b'; s += 'c'; f = 'x'.freeze; p s, t, f.upcase, :a.to_proc.call(Struct.new(:a).new(1)); f << 'y'

x = 5
def shadow = defined?(x)
[1].each { |x; y| y = x }; 1.times { z = 1 }; p x, shadow, defined?(z), binding.local_variable_get(:x)

puts [1, [2, nil]], nil, [], :a; print 1, "\n"; p(*[]); pp({ 'a' => 1 }); puts "a\n", 1.0; $stdout.puts 'x'; STDOUT.print "y\n"

r = %w[a b c]
  .map(&:upcase) # a comment
  # another
  .reject { _1 == 'B' }
  &.join ', '
p r, (r.empty? ? :a : :b), r.size.zero?? 1 : 2, [r ? 1:0], { a: r ? 1 : 2 }, -r.size, r.size - 1, r .size

def kind(v) = case v when nil, '' then :none when String, Symbol then :text when 1..5, 10 then :few when ->(x) { x.is_a?(Array) } then :list else :other end
p [nil, '', :a, 3, 10, [], 2.5, {}].map { kind(_1) }

o = Object.new; o.instance_variable_set(:@a, 1); class << o; attr_reader :a; def go(&b) = instance_eval(&b); end
p o.go { @a + a }, o.singleton_methods.sort, o.instance_variables

['[1, 2] => [a]', '[1] => [a, b, *c]', '[1] => [*, 2, *]', '[] => [*, 2, *]', '5 => [a]', '5 => {a:}', '{b: 1} => {a:}', '{a: 1, b: 1} => {a:, **nil}',
 '{a: 1} => {}', '{a: 1} => {a: String | nil}', 'case 1; in Integer if false; end', 'case {b: 1}; in {a:} then 1; in nil then 2; end', '1 => Array[a]',
 '[1, 2, "a"] => [Integer, *, Integer]', '[1, 2, 3, 4] => [*a, 3, *b]; p a, b', '[1, 2, 3, 4] => [a, *b, c]; p a, b, c', '[1, 2] => [a,]; p a'].each do |code|
  eval(code)
rescue NoMatchingPatternKeyError => e
  p e.message, e.key, e.matchee
rescue NoMatchingPatternError => e
  p e.message
end

bytes = "\xff\xfe".b; p "a#{bytes}#{1}".encoding, "#{'é'.b}".size, "é#{'a'.b}".encoding; "#{bytes}é"

# Differs: the text of a number is in UTF-8, not US-ASCII.
p 'é'.b.size, "\xff".valid_encoding?, "a\xffb".scrub('?'), 'é'.encode('ISO-8859-1').bytes, 'a'.encoding, 1.to_s.encoding, [].join.encoding, 'é'.ljust(3, '.'), "\u00e9".unpack('U*')

e = [1, 2, 3].each; p e.next, e.peek, e.next; loop { e.next }; p Enumerator.new { |y| y << 1 << 2 }.map { _1 * 2 }, (1..Float::INFINITY).lazy.map { _1 * 2 }.first(2)

# Differs: an alias of a global is refused.
BEGIN_AT = 1; def self.top = 1; alias $new $old; p __FILE__, __LINE__, __method__, top
__END__
not code (
