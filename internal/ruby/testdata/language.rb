# Each paragraph is a program. language.want holds what Ruby prints for it; test/ruby/record.sh writes that.

p 1_000, 0x1f, 0b11, 0o17, 017, 1e3, 1.5e-2, -2**2, -2.abs, 2**-1.0, 2**3**2, 7 - -1, 10 -3, 99999999999999999999 + 1

p 9223372036854775807 + 1, -9223372036854775808 - 1, 5 - 0, 5 + 0, 1 + 2 * 3 % 4, 1 << 2 + 1, 6 & 3 | 8 ^ 1, ~5, !1 == false

p "a\tb\e\s\x41\101\u00e9\u{1F600 41}\cA\C-b\q", 'a\tb\\\'', ?a, ?\n, "a" 'b' "#{1}", "a\
b"

@a = 1; $b = 2; p "#@a #$b #{} #{1; 2} \#{x} #{"#{"in"}ner"} # #x #@ #$ "

p %w[a b\ c [d]], %W(a#{1 + 1}b c\td), %i[a b], %I[a#{1}], %q(a(b)\)c), %Q{a{#{1}}}, %(x), %s(sym), %w[], %|a|

p :a, :a?, :a=, :[], :[]=, :<=>, :"a b", :"a#{1}", :+, :-@, :@a, :$b, {a: 1, "b c": 2, :d=>3, if: 4, e?: 5}

p %r{a/b}i, /a\/b/.source, /a#{1 + 1}\./mx, %r!a\!b!.source, %r{a\{b}.source, 'a b'.split(/ /), 4 / 2 /1

a = <<A + <<-'B' + <<~"C".upcase
 one #{1}
A
  two #{2}\n
  B
    three
      four #{
  4}
	tab \
    joined
  C
p a, __LINE__

def pair(a, b) = [a, b]
p pair(<<~X, <<~Y)
  x #{<<~Z} after
    z
  Z
X
  y
Y

x = 5
=begin
x = 6
=end
p x -1, (x if x > 3), x > 1 ? :a : :b, x.nil? ? 1 : 2, x ? "a":"b", (not x), x && nil || 3, (x and false or 4)

a, b = 1, 2; a, b = b, a; c, (d, *e), f = 1, [2, 3, 4], 5; *g, h = 1, 2, 3; i, = [7, 8]; j = 1, 2; k = *nil; l, m = 9
*n, o, q = [1]
p a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, q

h = Hash.new(0); h[:a] += 1; h[:b] ||= 5; l = [nil]; l[0] ||= []; l[0] <<= 1; x = nil; x &&= 1; y ||= 2; y **= 3; K ||= 4
h[:c], l[1] = 3, 4
p h, l, x, y, K, (z = 1) + z

p nil&.length, "ab"&.length, [1, 2]
  # a comment in a chain
  .map { _1 * 2 }
  &.sum

p [[1, 2], [3, 4]].map { _1 }, [[1, 2]].map { _1 + _2 }, [[1, [2, 3]]].map { |a, (b, c)| a + b + c }, [[1, 2]].map { |a,| a }
p [[1, 2, 3]].map { |a, *b| b }, [[1, 2]].map { |*a| a }, [[1]].map { |a, b = 5| b }, [1].map { |a; x| x }

def f(a, b = a * 2, *c, d, e:, g: e + 1, **h, &i) = [a, b, c, d, e, g, h, i&.call]
p f(1, 2, e: 3), f(1, 2, 3, 4, 5, e: 6, z: 7) { 8 }, f(*[1, 2], **{e: 0})

def f(a, b = 1) = a
f

def f(a:, b:) = a
f

def f(a: 1) = a
f(b: 2)

def f(a: 1) = a
f({a: 2})

def f(h) = h
def g(...) = f(...)
def k(*, **, &) = f(*, **, &)
a = 1
p f(a: 1), f('x' => 1), g(b: 2), k(3), f(a:), (f a: 1, b: 2)

def f; [1, 2, 3].each { |x| return x * 10 if x == 2 }; 0; end
def g; x = [1, ($z or return 5), 3]; 6; end
def h; i = 0; while true; i += 1; next if i < 3; return i, :done; end; end
p f, g, h, [1, 2, 3].each { |x| break x if x > 1 }, [1, 2].map { |x| next 0 if x == 1; x }, [1].map { |x| 1 + ($z or next 7) }

l = lambda { |x| [1].each { return x }; 0 }; m = ->(a, b = 2) { a + b }; n = -> x do break x + 1 end
p l.(4), m[1], n.call(1), m.arity, m.lambda?, proc { |a, b| }.arity, proc { |*a| }.arity, proc { |a = 1| }.arity, (m >> n).call(1), m.curry(2)[1][5]

->(a) {}.call(1, 2)

def orphan = proc { return 1 }
orphan.call

i = 0; i += 1 while i < 3; j = 9; begin j += 1 end until true; k = 0
r = while true do k += 1; break k * 2 if k == 4 end
s = []; until s.size == 2 do s << (s.empty? ? 1 : (break)) end
for a, b in [[1, 2], [3, 4], [5, 6]] do next if a == 1; break end
p i, j, r, s, a, b, (for x in 1..2; end), loop { raise StopIteration }, loop { break 3 }

p [1, 'a', nil, 7.5, [1], :s].map { |v|
  case v
  when *[0, 1] then :small
  when String, Symbol; :text
  when nil
    :none
  when ->(x) { x.is_a?(Float) } then :lambda
  else :other
  end
}, (case when false then 1 when true then 2 end), (case 1 when 2 then 3 end)

pin = 5
p([5, [1, [2, 3]], {name: 'a', tags: [1, 2]}, {id: 1}, [0, 'x', 9], 42, nil, {}, 3.5].map do |v|
  case v
  in ^pin then :pinned
  in [Integer => a, [b, *c]] then [a, b, c]
  in {name: String => n, tags: [_, *]} then n
  in {id:, **nil} then id
  in [*, String => s, *post] then [s, post]
  in 40.. | nil if v then :big
  in {} then :empty
  in Float | nil => x then [x]
  end
end)
{a: 1, b: 2} => {a:, **rest}
p a, rest, (1 in String)

case 9
in 1 then 0
in 2 then 0
end

def risky(log)
  log << :body
  yield
rescue ArgumentError, TypeError => e
  log << e.class << e.message
else
  log << :else
ensure
  log << :ensure
end
p risky([]) {}, risky([]) { raise ArgumentError }, risky([]) { raise TypeError, 'no' }, (raise 'x' rescue $!.message)

tries = 0
begin
  tries += 1
  raise 'again' if tries < 3
rescue
  retry
end
x = Integer('z') rescue -1
def f; return 1; ensure; puts 'out'; end
def g; [1].each { begin; raise 'a'; ensure; return 2; end }; end
p tries, x, f, g, $!

class AppError < StandardError
  attr_reader :code
  def initialize(code = 1) = (@code = code; super("failed with #{code}"))
end
begin
  begin; raise AppError, 7; rescue => e; raise 'wrapped'; end
rescue => outer
  p outer, outer.cause, outer.cause.code, (raise AppError rescue $!.message), RuntimeError.new.message, AppError.ancestors.include?(Exception)
end

begin; raise NotImplementedError, 'later'; rescue; p :wrong; end

p catch(:a) { catch(:b) { throw :a, 1 }; 2 }, catch { |t| 3 }, (throw :none rescue $!.message)

module Greets
  PREFIX = 'hi'
  def self.included(base) = base.extend(Counting)
  module Counting; def count = (@count ||= 0); end
  def greet(mark = '.') = "#{PREFIX} #{name}#{mark}"
end
module Loud; def greet(*) = super.upcase; end
class Person
  include Greets, Comparable
  attr_accessor :name
  @@all = []
  def initialize(name); self.name = name; @@all << name; end
  def <=>(other) = name <=> other.name
  def to_s = "<#{name}>"
  class << self
    def all = @@all
    alias everyone all
  end
end
class Boss < Person
  prepend Loud
  def greet(mark = '!') = "#{super} #{super('?')} #{PREFIX}"
end
a, b = Person.new('a'), Boss.new('b')
p a.greet, b.greet, a < b, "#{[a, b].max}", Boss.everyone, Boss.count, Boss.ancestors.first(5), Boss.superclass, Boss < Person, Person === b, b.instance_of?(Person)

class Safe
  def open(other) = other.code + secret
  protected
  def code = 1
  private
  attr_reader :x
  def secret = 2
  public def shown = 3
end
s = Safe.new
p s.open(s), s.send(:secret), s.respond_to?(:secret), s.respond_to?(:x, true), s.shown, (s.code rescue $!.message), (s.secret rescue $!.message)

module Util
  module_function
  def twice(x) = x * 2
end
module Other; extend self; def one = 1; end
p Util.twice(2), Util::twice(3), Other.one, Util.name, Util.class, (Util.thrice rescue $!.message), (Util::Nope rescue $!.message)

class Ghost
  def method_missing(name, *args) = name.start_with?('get_') ? [name, args] : super
  def respond_to_missing?(name, all = false) = name.start_with?('get_') || super
  %w[a b].each { |n| define_method("#{n}?") { |x = 0| return [n, x] } }
end
g = Ghost.new
p g.get_x(1), g.respond_to?(:get_y), g.respond_to?(:z), g.a?, g.b?(2), (g.z rescue $!.message), g.method(:a?).call(3), [1].map(&g.method(:get_q))

class Box; def initialize = @v = 1; end
b = Box.new
b.instance_eval { @w = @v + 1; def own = @w }
Box.class_eval { def more = @v + 10 }
def b.other = 5
c = Box.new.freeze
p b.own, b.more, b.other, b.instance_exec(3) { |x| @v + x }, b.instance_variables, c.respond_to?(:own), c.dup.frozen?, c.clone.frozen?, (c.instance_variable_set(:@v, 2) rescue $!.class)

class Point
  attr_reader :x
  def initialize(x) = @x = x
  def +(o) = Point.new(x + o.x)
  def -@ = Point.new(-x)
  def [](i) = x * i
  def []=(i, v); @x = v; :ignored; end
  def ==(o) = o.is_a?(Point) && x == o.x
  alias eql? ==
  def hash = x.hash
  def to_ary = [x, x]
  def to_proc = proc { |v| v + x }
end
a = Point.new(1); u, v = a
p (-(a + a)).x, a[3], a != Point.new(1), {a => 1}[Point.new(1)], [u, v], [1].map(&a), (a[0] = 9)

class String; def shout = upcase + '!'; end
class Integer; def double = self * 2; end
class Bag < Hash; def total = values.sum; end
b = Bag.new; b[:a] = 2
p 'a'.shout, 2.double, b.total, b.class, b.dup.class

x = 1; @i = nil
def m; defined?(yield); end
p defined?(x), defined?(y), defined?(@i), defined?(@j), defined?(String), defined?(Nope), defined?(puts), defined?(1 + 1), defined?(x.nope), defined?(nil), defined?(self), defined?(z = 1), defined?($nope), m, m {}, defined?(Nope::Deep), defined?(true), defined?(x && y)

if /(?<year>\d+)-(?<mon>\d+)/ =~ 'on 2024-05!' then p year, mon, $1, $~[0], $`, $', $&, $+ end
def inner = 'z' =~ /z/
inner; p $1; 'q' =~ /x/; p $1, $~

x = 1; add = -> { x += 1 }; add.(); [5].each { |x| x += 1 }; [5].each { y = 1 }
p x, defined?(y), eval('x + 1'), binding.local_variable_get(:x), local_variables

require 'erb'
name = 'n'
p ERB.new("<%= name %>\n<% 2.times do |i| -%>\n  <%- next if i == 0 -%>\n<%= i %><%# c %>\n<% end -%>\n", trim_mode: '-').result(binding)
p ERB.new('<%= a %> <%% b %> <% # x %>c').result_with_hash(a: 1) rescue p $!.class

# frozen_string_literal: true
p 'a'.frozen?, "a#{1}".frozen?, (+'a').frozen?, ('a' << 'b' rescue $!.message)

p nil.to_a, nil.to_s, nil.inspect, nil & true, true ^ true, false | 1, nil.nil?, 1.then { _1 + 1 }, 1.tap { 5 }, self.to_s, 1.frozen?, nil.to_i

p (1..), (..3), (1...3).to_a, [1, 2, 3][1..], (1..2) === 2, [*1..3, *[4]], [1, a: 2], {**{a: 1}, b: 2}

(1..'a')

nope

nope(1)

nil.each { }

5.upcase

def m = yield
m

require 'no/such/library'

puts [1, [2, nil]], 'a'
print 1, "b\n"
def takes(x) = block_given? ? yield(x) : x
r = takes 1 do |v| v + 1 end
p r, takes([1].map { |v| v + 1 }), (takes -1), (takes [1]), (takes *[2]), (takes :a), (takes /a/), (takes %w[a]), __method__

# Unbound methods
class A; def m(a, b = 1, *c, d:, e: 2, **f, &g) = :a; def x = 1; end
class B < A; def x = super + 1; end
u = A.instance_method(:m)
p u.name, u.owner, u.arity, u.parameters, u.bind(B.new).call(1, d: 2), A.instance_method(:x).bind_call(B.new)
p B.new.method(:x).super_method.call, B.new.method(:x).unbind.class, B.new.method(:x).source_location.first
p proc { |a, (b, c), d = 1| }.parameters, File.method(:join).owner, 1.method(:+) == 1.method(:+)
u.bind(1)

# Hooks
class A
  def self.method_added(name) = p([:added, name])
  def self.method_removed(name) = p([:removed, name])
  def self.singleton_method_added(name) = p([:singleton, name])
  def self.const_added(name) = p([:const, name])
  def a; end
  attr_accessor :b
  alias c a
  private :a
  define_method(:d) {}
  remove_method :d
  X = 1
end
module M
  def self.append_features(c) = p(:append) && super
  def self.extend_object(o) = p(:extend) && super
  def self.included(c) = p(c.include?(self))
end
A.include(M)
p Object.new.extend(M).is_a?(M)

# Listing methods
module M; def m; end; end
class A; include M; def a; end; def self.s; end; protected def b; end; private def c; end; end
class B < A; def self.t; end; undef a; end
p A.instance_methods(false).sort, A.private_instance_methods(false), A.protected_instance_methods, A.public_instance_methods(false)
p (B.new.methods - Object.instance_methods).sort, (B.singleton_methods - Object.singleton_methods).sort, B.singleton_methods(false), B.methods(false)
p A.method_defined?(:m), A.method_defined?(:m, false), A.public_method_defined?(:b), A.protected_method_defined?(:b), ''.methods.include?(:upcase)
p A.subclasses, A.included_modules.first, A <=> B, A <=> String, A.singleton_class.singleton_class?, A.singleton_class.attached_object

# Stubbing a built-in method, and putting it back
original = File.method(:basename)
File.define_singleton_method(:basename) { |*a| "<#{original.call(*a)}>" }
p File.basename('/a/b')
File.singleton_class.send(:remove_method, :basename)
File.define_singleton_method(:basename, original)
p File.basename('/a/b')

# Constants come and go
module M; X = 1; Y = 2; private_constant :Y; def self.x = X; end
p M.x, M.constants, M.send(:remove_const, :X), M.const_defined?(:X), M.const_defined?(:String), M.const_defined?(:String, false)
M.const_set(:X, 5)
p M.x, (M::Y rescue $!.message), defined?(File::Nope), (module M; module N; Module.nesting; end; end)
class K; def self.const_missing(n) = n == :A ? 1 : super; end
p K::A
K::B

# Copies keep singleton methods
o = Object.new
def o.hi = :hi
o.extend(Comparable)
p o.clone.hi, o.dup.respond_to?(:hi), o.clone.is_a?(Comparable)
class A; X = 1; def a = 2; def self.s = 3; end
c = A.dup
p c.new.a, c.s, c::X, c.name

# Keywords pass through ruby2_keywords
def target(*a, **k) = [a, k]
class Object; ruby2_keywords def pass(*a) = target(*a); end
p pass(1, a: 2), pass(1, { a: 2 })

# Callers
def inner = caller(0, 2).map { _1[/\d+:.*/] }
def outer = [1].first && inner
p outer
def where = caller_locations(1, 1).first.then { [_1.lineno, _1.path] }
p where, eval('[__FILE__, __LINE__]', binding, 'x.rb', 7)
def boom = raise('x')
begin; boom; rescue => e; p e.backtrace.first, e.detailed_message; end

# Exit is an exception
begin; exit 3; rescue SystemExit => e; p e.status, e.success?, e.message; end
p NameError.new('m', :n).name, KeyError.new('m', key: 1).key
begin; raise 'a'; ensure; p $!; end

# Standard output can be replaced
require 'stringio'
$stdout = StringIO.new
puts 1, [2, [3]]
p 4
text, $stdout = $stdout.string, STDOUT
p text

# A super in method_missing keeps the kind of error
class A; def method_missing(n, *) = super; def t = nope; private def x; end; end
p (A.new.t rescue $!.class), (A.new.nope rescue $!.class), (A.new.x rescue $!.message)

# An override of each is used by Enumerable, but not by Array's own methods
class L < Array; def each = yield(:own); end
l = L[1, 2]
p l.map { _1 }, l.each_with_index.to_a, l.inject([]) { _1 << _2 }, l.each_with_object([]) { _2 << _1 }, l.find { true }, l.first
class H < Hash; def default(k = nil) = [k]; end
p H.new[1], H.new.values_at(2)

# Overrides of operators are consulted
class Symbol; def ==(other) = true; end
class String; def <=>(other) = size <=> other.size; def ===(other) = true; end
class Hash; def [](key) = :own; end
class NilClass; def nil? = 5; end
p :a == :b, [:a].include?(:b), %w[bb c aaa].sort, (case 'x' when 'y' then 1 end), {}[1], nil.nil?

# Mixing in later changes what was found before
class A; def m = :a; end
class B < A; end
module P; def m = [:p, super]; end
module Q; def q = 1; end
b = B.new
300.times { b.m }
A.prepend(P)
p b.m, b.respond_to?(:q)
P.include(Q)
p b.q
B.prepend(P)
p B.ancestors.first(3)

# Hashes by identity
h = {}.compare_by_identity
a = +'k'
h[a] = 1
h[+'k'] = 2
h[:s] = 3
p h.size, h[a], h[:s], h.dup.compare_by_identity?

# A timeout runs ensure, and passes a bare rescue
require 'timeout'
begin
  Timeout.timeout(0.01) { begin; sleep 9; rescue; p :taken; ensure; sleep 0.02; p :ensured; end }
rescue Timeout::Error => e
  p e
end
p(Timeout.timeout(0.01, ArgumentError) { begin; loop {}; rescue ArgumentError; :inside; end })
p((Timeout.timeout(0.01) { begin; Timeout.timeout(9) { sleep 9 }; rescue Timeout::Error; :inner; end } rescue :outer))
