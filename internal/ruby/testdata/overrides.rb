# Each paragraph is a program that overrides a method which the library calls. test/ruby/record.sh writes overrides.want.

class Host; def initialize(n) = @n = n; def to_s = "host #{@n}"; end
h = Host.new(1); p "#{h}", [h, [h]].join(','), format('%s|%-8s|', h, h), String(h), { h => h }.to_json, 'a'.sub('a') { h }; puts h

class Host; def inspect = '<host>'; end
p Host.new, [Host.new], { 1 => Host.new }, format('%p', Host.new), Struct.new(:a).new(Host.new).inspect, Set[Host.new]

class Key; attr_reader :v; def initialize(v) = @v = v; def ==(o) = o.is_a?(Key) && v == o.v; end
a = [Key.new(1), Key.new(2)]; k = Key.new(2)
p a.include?(k), a.index(k), a.count(k), a == [Key.new(1), k], a != [Key.new(1), k], (a - [k]).size, a.uniq.size, { x: k }.value?(Key.new(2)), k != Key.new(2)
p (case Key.new(2) when k then 1 else 0 end), a.dup.delete(k).v, [[k, 1]].assoc(Key.new(2)).last

class Key; attr_reader :v; def initialize(v) = @v = v; def eql?(o) = v == o.v; def hash = v.hash; end
a = [Key.new(1), Key.new(1), Key.new(2)]
p a.uniq.size, (a - [Key.new(1)]).size, (a & a).size, a.tally.values, a.group_by(&:itself).size, a.to_set.size, { Key.new(1) => 5 }[Key.new(1)]

class Key; attr_reader :v; def initialize(v) = @v = v; def eql?(o) = v == o.v; def hash = 7; end
p [Key.new(1), Key.new(2), Key.new(1)].uniq.size, { Key.new(1) => 1, Key.new(2) => 2 }.size, { [Key.new(1)] => 1 }[[Key.new(2)]]

class Name < String; def hash = downcase.hash; def eql?(o) = casecmp?(o); end
p [Name.new('A'), Name.new('a')].uniq.size

Pair = Struct.new(:a, :b) { def hash = a.hash; def eql?(o) = a == o.a }
p [Pair.new(1, 2), Pair.new(1, 3)].uniq.size

class Ver; include Comparable; attr_reader :n; def initialize(n) = @n = n; def <=>(o) = n <=> o.n; def succ = Ver.new(n + 1); end
a = [3, 1, 2].map { Ver.new(_1) }
p a.sort.map(&:n), a.max.n, a.minmax.map(&:n), a.sort_by(&:itself).map(&:n), a[0].clamp(a[1], a[2]).n, (a[1]..a[0]).map(&:n), a[0] == Ver.new(3), ([a[1]] <=> [a[0]])

class Back < String; def <=>(o) = -super; end
p %w[a c b].map { Back.new(_1) }.sort, %w[a c b].map { Back.new(_1) }.max

class Bag; include Enumerable; def each; yield 2; yield 1, 3; yield; end; end
b = Bag.new; p b.to_a, b.map { |x| x }, b.first(2), b.each_with_index.to_a, b.include?(2), b.each_slice(2).to_a, b.lazy.select { _1 }.first(1), [*b], b.zip(b)

class Odd < Array; def each = super { |x| yield x if x.odd? }; end
a = Odd[1, 2, 3]; p a.map { _1 }, a.each_with_index.to_a, a.inject(:+), a.each_slice(2).to_a, a.sum, a.min_by { -_1 }, a.to_set; for x in a do p x end

class Loose < Hash; def [](k) = super(k.to_s); def []=(k, v); super(k.to_s, v); end; end
h = Loose.new; h[:a] = 1; h[:b] ||= 2; h[:a] += 1; p h, h[:a], h.fetch(:a, 0), h.dig(:a), h.values_at(:a), h.merge(c: 1).class, h.select { true }.class, h.to_h.class

class Ghost; def method_missing(n, *a, &b) = n.to_s.start_with?('x_') ? [n, a, b&.call] : super; def respond_to_missing?(n, _) = n.to_s.start_with?('x_'); end
g = Ghost.new; p g.x_a(1) { 2 }, g.respond_to?(:x_b), g.method(:x_c).call(3), [g].map(&:x_d), [[g]].flatten.size, g.public_send(:x_e); g.other

class Wrap; def initialize(v) = @v = v; def method_missing(n, *a, &b) = @v.send(n, *a, &b); end
p [Wrap.new([1, [2]])].flatten, 'a' + Wrap.new('b'), [*Wrap.new([1, 2])], { a: 1 }.merge(Wrap.new({ b: 2 })); x, y = Wrap.new([3, 4]); p x, y

class Shy; def to_ary = [1]; def respond_to?(n, all = false) = n != :to_ary && super; end
p [Shy.new].flatten.first.class, Array(Shy.new).first.class

class Path; def to_str = 'a/b'; end
p File.basename(Path.new), 'x' + Path.new, 'a/b/c'.start_with?(Path.new), [Path.new, 1].join('-'), 'a/b'.sub(Path.new, 'z'), 'xa/by'.split(Path.new), 'xa/b'.index(Path.new)

class Two; def to_int = 2; end
p [1, 2, 3][Two.new], 'ab' * Two.new, [1, 2, 3].first(Two.new), Integer(Two.new), format('%d', Two.new), Array.new(Two.new)

class Money; attr_reader :n; def initialize(n) = @n = n; def coerce(o) = [Money.new(o), self]; def +(o) = Money.new(n + o.n); def <(o) = n < o.n; end
p (1 + Money.new(2)).n, [Money.new(1), Money.new(2)].sum.n, 1 < Money.new(2)

class Even; def self.===(x) = x.is_a?(Integer) && x.even?; def ===(x) = x == 3; end
p (1..4).grep(Even), (1..4).grep_v(Even.new), [2].all?(Even), (case 3 when Even then 1 when Even.new then 2 end), (4 in Even)

class Oops < StandardError; def initialize(w = 'x') = super("bad #{w}"); def message = "#{super}!"; end
begin; raise Oops; rescue => e; p e.message, e.to_s, e.inspect, "#{e}"; end; raise Oops, 'y'

class Oops < StandardError; def to_s = 'custom'; end
p Oops.new.message, Oops.new('a').inspect; raise Oops

class Rule; def to_json(*a) = { 'rule' => 1 }.to_json(*a); end
p [Rule.new].to_json, JSON.generate('a' => Rule.new); puts JSON.pretty_generate([{ 'a' => Rule.new }])

class Symbol; def to_json(*) = "\":#{self}\""; end; class Time; def to_json(*) = to_i.to_s; end
p [:a, Time.at(5)].to_json

class NilClass; def to_s = 'none'; def empty? = true; end
p "#{nil}", [nil, 1].join(','), nil.empty?

class Integer; def to_s(*) = 'n'; end
p [1, 2].join(','), format('%s %d', 1, 2), :x.to_s

class String; def to_bool = self == 'true'; alias old_strip strip; def strip = "[#{old_strip}]"; end
p 'true'.to_bool, ' a '.strip, [' b'].map(&:strip)

class String; def to_i(*) = 42; def concat(*) = 'no'; end
p 'ff'.hex, (+'a') << 'b' << 99, Integer('7')

class Array; def uniq = :mine; def map = :mine; def concat(*) = :mine; end
p [1, 1] | [2], [1, 1].uniq!, [1].map! { _1 + 1 }

class Hash; def deep_merge(o) = merge(o) { |_, a, b| a.is_a?(Hash) ? a.deep_merge(b) : b }; def to_s = 'hash'; end
p({ a: { b: 1 } }.deep_merge(a: { c: 2 }), "#{{}}")

class Hash; def each(&b) = sort_by { |k, _| k.to_s }.each(&b); end
p({ b: 1 }.keys)

class Sorted < Hash; def each = keys.sort.each { |k| yield k, self[k] }; end
h = Sorted['b', 1, 'a', 2]; p h.map { |k, v| [k, v] }, h.first, h.to_a, h.to_json

class Copy; attr_reader :l; def initialize = @l = []; def initialize_copy(o) = @l = o.l.dup; end
a = Copy.new; a.dup.l << 1; a.clone.l << 1; p a.l

class Sink; attr_reader :t; def write(*s) = (@t ||= []).concat(s); def <<(s) = tap { write(s) }; end
s = Sink.new; $stdout = s; puts 'a'; print 1; $stdout = STDOUT; p s.t.join

class Opts; def to_hash = { a: 1 }; def to_proc = proc { _1 * 2 }; def to_a = [1, 2]; end
def kw(a:) = a
p kw(**Opts.new), [1].map(&Opts.new), [*Opts.new], Array(Opts.new), Hash(Opts.new), { a: 1 } == Opts.new

class No; def ! = :not; def !=(_) = :differs; def nil? = true; def =~(_) = 0; def -@ = :minus; end
n = No.new; p !n, n != 1, n.nil?, n !~ 1, -n, [n].compact.size, (not n)

class Base; def self.new(*a) = (@all ||= {})[a] ||= super; def initialize(x) = @x = x; end
p Base.new(1).equal?(Base.new(1))

module Loud; def upcase = "#{super}!"; def +(o) = "#{self} and #{o}"; end; String.prepend(Loud)
p 'a'.upcase, 'a' + 'b'

s = +'a'; def s.to_s = 'mine'; def s.==(_) = true; a = [1]; def a.[](_) = :mine
p s.to_s, "#{s}", s == 'z', [s].include?('z'), a[0], a.first

class IPAddr; def to_cidr = "#{self}/#{prefix}"; def to_s = 'ip'; end
p IPAddr.new('10.0.0.0/8').to_cidr, [IPAddr.new('::1')].join

class Object; def blank? = respond_to?(:empty?) ? empty? : !self; end
p nil.blank?, ''.blank?, 1.blank?, [1].blank?

class Float; def to_s = 'f'; def inspect = 'g'; end
p [1.5], "#{1.5}", [1.5].join

class Tagged < String; def inspect = "T#{super}"; end
t = Tagged.new('a'); p t, (t + 'b').class, t.upcase.class, t.dup.class, t.to_s.class, t.to_str.class, { t => 1 }.keys.first.class

class List < Array; end
l = List[1, 2]; p l.class, l.to_a.class, l.map { _1 }.class, (l + l).class, l[0, 1].class, l.dup.class, l == [1, 2]

class Strict < Hash; def default(k = nil) = "no #{k}"; end
p Strict.new[:a], Strict.new.values_at(:b), Strict.new.dig(:c), format('%{x}', Strict.new), 'a'.gsub(/a/, Strict.new)

class Rec; def deconstruct = [1, 2]; def deconstruct_keys(k) = { a: k }; end
case Rec.new; in [a, b] then p a + b; end; case Rec.new; in { a: } then p a; end
