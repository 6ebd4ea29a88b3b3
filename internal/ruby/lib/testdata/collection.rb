a = [1, 2, 3, 4]; [a[-1], a[9], a[1, 2], a[4, 1], a[5, 1], a[1..], a[..-2], a[3..1], a[-9..1], a[1, -1], a.first(2), a.last(9), a.values_at(0, -1, 9, 3..5), a.dig(0), a.fetch(9, :d), a.fetch(9) { _1 }, a[1.9]]
[1].fetch(3)
[1]["a"]
[1][nil]
[1].first(-1)
[1].dig(0, 1)
a = [1, 2, 3]; a[5] = 6; a[0, 2] = [:a]; a[1..2] = 0; a[-1] = nil; a[7, 0] = [8, 9]; a
a = [1]; a[-3] = 1
a = [1, 2]; a.push(3, 4).unshift(0).insert(2, :x).insert(-2, :y).insert(9, :z).concat([5], a); a
a = [1, 2, 3, 4, 5, 6]; b = a.pop(2); a << 9; [a.shift, a.pop, a.shift(2), a, b, [].pop, [].shift(1)]
a = [1, 2, 1, 3, 4, 5]; [a.delete(1), a.delete(9), a.delete(9) { :no }, a.delete_at(-1), a.delete_at(9), a.slice!(0, 2), a.slice!(1), a]
[1].freeze << 2
[Array.new(2), Array.new(2, 0), Array.new(3) { _1 * 2 }, Array.new([1]), Array[1, 2], [1, 2, 3].fill(0), [1, 2, 3].fill(9, 1), [1, 2].fill(1, 3) { _1 }, [1, 2, 3].fill(7, 0..1)]
[[1, 2] + [3], [1, 2, 2, 3] - [2], [1, 2, 2] & [2, 1], [1, 1] | [2, 1], [1, 2] * 2, [1, 2] * ",", [1].union([2], [1, 3]), [1, 2].intersect?([2]), [1, 1.0] - [1], [[1], [2]] - [[1]]]
[1] + 1
[[1, [2, [3, nil]], "a", :b].join("-"), [].join, [[], 1].join(","), [1, [], 2].join(","), [{a: 1}].join, [1, 2].join(nil), [1, "a", nil, :b, 1.0, {"a" => [1]}].to_s]
a = [1]; a << a; a.inspect
a = [1]; a << a; a.flatten
a = [1]; a << a; a.join
[[1, [2, [3, [4]]]].flatten, [1, [2, [3]]].flatten(1), [1, [2]].flatten(0), [1].flatten!, [[1]].flatten!, [1, nil].compact, [1].compact!, [1, 1].uniq!, [1].uniq!, %w[a B b].uniq(&:downcase), [{a: 1}, {a: 1}, 1, 1.0].uniq]
[[1, 2, 3].rotate, [1, 2, 3].rotate(-1), [].rotate, [1, 2].reverse, [[1, 2], [3, 4]].transpose, [1, 2].zip([3], 5..), [1, 2].product([3, 4]), [1, 2, 3].combination(2).to_a, [1, 2, 3].permutation(2).first(3), [1, 2].repeated_combination(2).to_a, [[1, 2]].assoc(1), [[1, 2]].rassoc(2)]
[[1, 2], [3]].transpose
[[1, 2] <=> [1, 3], [1] <=> [1, 0], [1] <=> ["a"], [1] == [1.0], [1].eql?([1.0]), [1, 2, 1].index(1), [1, 2, 1].rindex(1), [1, 2].index { _1 > 1 }, [1, 3, 5].bsearch { _1 >= 2 }, [1, 3, 5].bsearch { 3 <=> _1 }]
[[3, 1, 2].sort, [3, 1, 2].sort { |a, b| b <=> a }, %w[b A c].sort, [[2, "a"], [1, "b"]].sort, [1, 2.5, 2].sort, %w[ccc a bb].sort_by { -_1.size }, {"b" => 1, "a" => 2}.sort]
(1..40).sort_by { _1 % 3 }
(1..20).to_a.sort { |a, b| a % 4 > b % 4 ? 1 : -1 }
[1, "a"].sort
["a", nil].sort
[{}, {a: 1}].sort
[[1], ["a"]].sort
[1, "a"].max
["a", 1].min
[nil, 1].sort_by { _1 }
[[3, 1, 2].min, [3, 1, 2].max(2), [].max, [3, 1].minmax, %w[aa b cc].max_by(&:size), %w[aa b c].min_by(&:size), %w[aa b ccc].minmax_by(&:size), [1, 2].max { |a, b| b <=> a }, [3, 1, 2].min(2)]
[[1, 2].sum, [0.1] * 10 == 1, ([0.1] * 10).sum, [1, 2.5].sum, %w[a b].sum(""), [[1], [2]].sum([]), [1, 2].sum { _1 * 2 }, [1, 2, 3].inject(:+), [1, 2].inject(10, :*), [1, 2].inject { |a, b| a - b }, [].inject(:+), [1].inject(5) { |a, b| a + b }, [3e100, 1.0, -3e100].sum]
["a"].sum
[[1, nil].all?, [].all?, [1, 2].any? { _1 > 1 }, %w[a].any?(/a/), [1].none?(String), [1, 2].one?(1), [1, 1, 2].count(1), [1, 2].count(&:even?), [1].include?(1.0), [1, 2].find(&:even?), [1].find { false }]
[[1, 2, 3].select(&:odd?), [1, 2, 3].reject(&:odd?), [1, 2, 3].filter_map { _1 * 2 if _1.odd? }, [[1, [2]], 3].flat_map { _1 }, %w[a1 b].grep(/(\d)/) { $1 }, [1, "a"].grep_v(Integer), [1, 2, 3].partition(&:odd?), [1, 2, 3].group_by(&:odd?), %w[a b a].tally]
[[1, 2, 3].take(2), [1, 2, 3].drop(2), [1, 2, 1].take_while { _1 < 2 }, [1, 2, 1].drop_while { _1 < 2 }, (1..5).each_slice(2).to_a, (1..4).each_cons(3).to_a, [1, 2].cycle.first(5), [1, 2].cycle(2).to_a, [1, 2].each_slice(1) { }]
[1].each_slice(0)
[[1, 2, 4, 5].chunk_while { _1 + 1 == _2 }.to_a, [1, 2, 4].slice_when { _2 > _1 + 1 }.to_a, [1, 3, 2].chunk(&:odd?).to_a, [1, 2, 3].slice_before(2).to_a, [1, 2, 3].slice_after(&:even?).to_a, [1].chain([2]).to_a, ([1].each + [2]).to_a]
[%w[a b].each_with_index.map { |x, i| x * (i + 1) }, %w[a b].each_with_index.map { |x| x }, %w[a b].map.with_index(1) { |x, i| [i, x] }, %w[a b].each_with_index.to_h, [1, 2].each_with_object([]) { |x, a| a << x }, %w[a b c].select.with_index { |_, i| i.even? }, [1].each.with_object(:m).to_a, %w[a b].each_index.to_a]
[[[1, 2]].to_h, [1].to_h { [_1, 2] }, (1..2).to_h { [_1, 0] }]
[1].to_h
[[1]].to_h
a = [3, 1, 2]; [a.map! { _1 * 2 }.dup, a.select! { true }, a.reject! { _1 > 5 }.dup, a.sort!.dup, a.keep_if { true }.dup, a.reverse!.dup, a.sort_by! { _1 }.dup, a.delete_if { true }, [1, 2].map!.with_index { |x, i| x + i }]
a = [1, 2, 3]; r = []; a.each { r << _1; a.delete(_1) }; r
e = [1, 2].each; [e.next, e.peek, e.next, (e.next rescue $!.message), e.rewind.next, e.size, e, (1..3).each_slice(2)]
e = (1..30).each; r = 0; loop { r += e.next }; r
[Enumerator.new { |y| y << 1 << 2; y.yield 3, 4 }.to_a, Enumerator.new { |y| loop { y << 1 } }.take(2), Enumerator.produce(1) { _1 * 2 }.take(4), (1..).lazy.map { _1 * 2 }.select { _1 % 3 == 0 }.first(2), (1..).lazy.reject(&:odd?).take(2).to_a, [1].to_enum.to_a, "ab".enum_for(:each_char).to_a]
c = Class.new { include Enumerable; def each; yield 2; yield 1; end }.new; [c.sort, c.first, c.include?(1), c.min, c.each_with_index.to_a, c.to_set, c.reduce(:+), c.zip(c)]
c = Class.new { include Comparable; attr_reader :n; def initialize(n) = @n = n; def <=>(o) = n <=> o.n }; [c.new(1) < c.new(2), c.new(1) == c.new(1), [c.new(2), c.new(1)].min.n]
h = {"a" => 1, b: {c: [2]}, 3 => nil}; [h, h["a"], h.dig(:b, :c, 0), h.fetch(3, 0), h.fetch(:z) { _1 }, h.key?(3), h.value?(1), h.key(1), h.keys, h.values_at("a", :z), h.fetch_values("a"), h.to_a, h.invert.size, h.first, h.count, h.compact, h.slice(3, "a"), h.except(:b), h.assoc("a"), h.flatten]
{a: 1}.fetch("b")
begin; {a: 1}.fetch(:b); rescue KeyError => e; e.key; end
h = Hash.new { |x, k| x[k] = [] }; h[1] << 2; g = Hash.new(0); g[:a] += 1; [h, g, g[:z], g.default, h.dig(5), g.merge({}).default, g.select { true }.default, g.to_h.default]
[Hash[[[1, 2], [3]]], Hash[1, 2], Hash[{a: 1}], Hash[[]], Hash.try_convert(1)]
Hash[1]
Hash[[1]]
[{a: 1}.merge({a: 2, b: 3}, {c: 4}), {a: 1}.merge({a: 2}) { |k, x, y| x + y }, {a: 1}.update(b: 2), {a: 1}.replace(b: 1), {a: 1, b: 2} == {b: 2, a: 1.0}, {a: 1} <= {a: 1, b: 2}, {a: 1} > {a: 1}, {a: 1}.eql?({a: 1})]
{}.merge(nil)
h = {a: 1, b: 2}; [h.map { |k, v| [v, k] }, h.map { |x| x }, h.select { |k, v| v > 1 }, h.reject { |k| k == :a }, h.any? { |k, v| v > 1 }, h.find { |_, v| v > 1 }, h.sort_by { |_, v| -v }, h.min_by { |_, v| v }, h.sum { |_, v| v }, h.group_by { |_, v| v.odd? }, h.partition { |_, v| v > 1 }, h.each_with_index.map { |(k, v), i| [k, v, i] }, h.inject(0) { |s, (_, v)| s + v }, h.flat_map { |k, v| [k, v] }, h.each_with_object({}) { |(k, v), o| o[v] = k }, h.find_all { |_, v| v > 1 }, h.count { |_, v| v > 1 }]
h = {a: 1, b: 2}; [h.transform_values { _1 * 2 }, h.transform_keys(&:to_s), h.transform_keys({a: :z}), h.to_h { |k, v| [v, k] }, h.transform_values.with_index { |v, i| v + i }, [:a].map(&h), h.each_pair.to_a, h.each_key.to_a, h.dup.transform_keys!(&:succ)]
h = {a: 1, b: 2, c: nil}; [h.compact!.dup, h.compact!, h.reject! { false }, h.delete(:z), h.delete(:z) { 0 }, h.delete_if { |_, v| v > 1 }.dup, h.shift, h.shift, h]
h = {a: 1}; h.each { h[:b] = 1 }
h = {}; h[:a] = h; h.inspect
{}.freeze[1] = 2
s = Set.new([1, 2, 2]); [s, s.add?(1), (s << 3).size, s.include?(3), s | [4], s & [3, 1], s - [1], s ^ [1, 9], s.subset?(Set[1, 2, 3, 4]), s > Set[1], s == Set[3, 2, 1], s.disjoint?([7]), s.map { _1 }, s.select(&:odd?), s.join(","), [Set[1, 2], Set[2, 1]].uniq.size, s.dup.delete(1), s.dup.map! { 0 }, s.sort, s.to_a]
Set.new(1)
k = Struct.new(:a, :b) { def sum = a + b }; p = k.new(1, 2); p.a = 5; p[:b] += 1; [p, p.sum, p.to_a, p.to_h, p[0], p == k.new(5, 3), k.members, k.new(1), k.new(b: 1), p.dup.tap { _1.a = 0 }, p.each_pair.to_a, {p => 1}[k.new(5, 3)]]
Struct.new(:a).new(1, 2)
Struct.new(:a, keyword_init: true).new(z: 1)
Struct.new(:a).new[:z]
d = Data.define(:x, :y); v = d.new(1, 2); [v, v.with(y: 3), v.to_h, v == d.new(x: 1, y: 2), v.frozen?]
Data.define(:x, :y).new(1)
o = OpenStruct.new("a" => 1); o.b = 2; o[:c] = 3; [o, o.a, o.zzz, o["b"], o.to_h, o.respond_to?(:a), o.respond_to?(:q), o.dig(:a), o == o.dup]
a = {"k" => [+"x", {n: 1}]}; b = Marshal.load(Marshal.dump(a)); b["k"][0] << "y"; b["k"][1][:n] = 2; [a, b]
c = Class.new { include Singleton }; [c.instance.equal?(c.instance), c.respond_to?(:new)]
c = Class.new { extend Forwardable; def_delegators :@a, :size, :map; def_delegator :@a, :first, :head; def initialize = @a = [4, 5] }.new; [c.size, c.head, c.map { _1 + 1 }]
r = Random.new(5); [17, 33, 64, 150].map { |n| (1..n).map { [_1, r.rand(6)] }.sort_by(&:last).map(&:first) }
[(1..30).sort_by { (_1 % 4).to_f }, (1..30).sort_by { (_1 % 4).to_s }, (1..30).sort_by { [_1 % 4] }, (1..30).sort_by { 0 }]
[[3, 1, 3, 2, 3].max_by(2) { _1 % 4 }, (1..12).min_by(3) { -_1 }]
[(1..3).overlap?(3..4), (1...3).overlap?(3..), Set[1, 2, 3].classify(&:odd?), 7[1..2], [1, 2].rindex.to_a, 65.chr.ljust(2, "é").length]
w = %w[aa b cc]; [w.min_by(1, &:size), w.min_by(3, &:size)]
[proc { |a, b| }.curry.lambda?, (proc {} >> proc {}).lambda?, (proc {} << lambda {}).lambda?, :a.to_proc == :a.to_proc, proc { 1 }.curry.call]
m = Module.new; m.const_set(:Inner, Class.new); before = m::Inner.name.start_with?("#<Module:"); Object.const_set(:NamedLate, m); [before, m::Inner.name]
a = [0.1] * 10; [a.sum(0.0), a.each.sum(0.0), a.sum, [1e100, Rational(1), -1e100].sum, "ab".match(/(a)(b)/)[-3]]
