[7 / 2, -7 / 2, 7 / -2, -7 % 3, 7 % -3, -7.divmod(2), -7.remainder(3), 7.fdiv(2), 7.div(2.0), 7.5.divmod(2), -7.5 % 2, 7.ceildiv(2), 1 / 0.0, 0.1 + 0.2]
5.0 % 0
1 / 0
1.5.div(0)
1 + nil
1 + "1"
1.5 * :a
1 < "a"
1 > nil
[2**62 * 2, 2**64, -2**63 - 1, 9223372036854775807 + 1, (-9223372036854775808).abs, -9223372036854775808 / -1, 2**64 / 3, -(2**64) % 7, 2**64 - 2**64, (2**64).to_f, 10**20 == 1e20, 2**53 + 1 > 2.0**53, -9223372036854775808 * -1, 3037000500 * 3037000500]
[2**0.5, 2.0**-2, 1.1**10, 10.0**22, 0**0, 3.pow(100, 7), 10.0**-5, 1024**3, 1.5**2, 100**0.5]
[1 == 1.0, 1.eql?(1.0), 1 <=> 2.5, 1 <=> "a", 0.0 / 0 == 0.0 / 0, 1 < Float::NAN, 5.clamp(1, 3), 5.clamp(..3), 0.nonzero?, 0.0.zero?, -1.negative?, 1.5.integer?, 1.coerce(2.5)]
[5 & 3, 5 | 3, 5 ^ 3, ~5, 1 << 70, -8 >> 1, 1 << -1, 5[0], 255[4, 2], (2**70 - 1) & -256, 255.bit_length, -256.bit_length, 6.allbits?(2), 6.nobits?(1)]
[255.to_s(2), -255.to_s(16), (2**70).to_s(36), 65.chr, 200.chr, 233.chr("UTF-8"), 1234.digits, 0.digits, 12.gcd(18), 4.lcm(-6), 1.pred, 2.even?, -1.odd?, Integer.sqrt(24), 1.size]
256.chr
1.to_s(1)
[2.5.round, -2.5.round, 2.5.round(half: :even), 2.5.round(half: :down), 2.675.round(2), 1.005.round(2), 0.285.round(2), 1234.5.round(-2), 12.34.floor(1), 12.34.ceil(1), -12.34.truncate(1), 0.1.round(20), 291.39999999999998.floor(4), 3.7.to_i, -3.2.floor, 3.2.ceil, 1e20.to_i, 0.07.ceil(2), 0.29.floor(2), -0.29.ceil(2), 5.015.round(2), 1e-10.round(3)]
[15.round(-1), 25.round(-1, half: :even), -15.round(-1), 15.floor(-1), -15.ceil(-1), -15.truncate(-1), 15.round(2), 5.round(-3)]
(0.0 / 0).to_i
(1 / 0.0).round
[1.0, 1e15, 1e16, 1.5e-4, 1e-5, -0.0, 100.0, 1.23456789012345e+25, Float::INFINITY, Float::MAX, Float::EPSILON, -1.5.abs, (1 / 0.0).infinite?, 1.0.nan?]
[3.times.to_a, 1.upto(3).to_a, 3.downto(1).to_a, 1.step(10, 4).to_a, 10.step(1, -4).to_a, 1.0.step(2.0, 0.5).to_a, 1.step(by: 2, to: 5).to_a, 1.step.first(2), 3.times { }, 1.upto(0).to_a]
[Math.sqrt(16), Math.log(Math::E), Math.log2(1024), Math.log10(1000), Math.log(8, 2), Math.cbrt(27), Math.hypot(3, 4), Math.sin(0), Math::PI, Math.log2(256).to_i, Math.log10(1e15)]
Math.sqrt(-1)
Math.sqrt("4")
[(1..4).to_a, (1...4).to_a, (4..1).to_a, (1..10).step(3).to_a, (0.0..1.0).step(0.25).to_a, (0.0...1.0).step(0.25).to_a, (1.0..2.0).step(0.1).to_a, ("a".."e").step(2).to_a, (1..).first(2), (1..4).last(2), (1...4).last, (1..4).reverse_each.to_a]
[(1..4).size, (1...4).size, (4..1).size, (1..).size, ("a".."c").size, (1..3.5).size, (1..4).sum, (1...4).max, (4..1).min, (1..4).minmax, (1..4).max(2), ("a"..."c").max, (1..4).count(&:even?), (1..2.5).to_a]
[(1..4).include?(2.5), (1...4) === 4, ("a".."z").include?("bb"), ("a".."z").cover?("bb"), ("a".."z") === "bb", (1..4) === "a", (..3).cover?(1), (1..5).cover?(2..3), (1..5).cover?(2...7), (1..5).cover?(2...6), (1..4) == (1..4), (1..4).include?(nil)]
[(1..4).to_s, ("a"..."b").inspect, (1..).inspect, (..1).inspect, (nil..nil).inspect, Range.new(1, 2, true)]
(1.0..2).to_a
Range.new(1, "a")
(1..).to_a
(1..3).step(0) { }
r = Random.new(42); [r.rand(100), r.rand, r.rand(1..6), r.rand(2**40), r.rand(2**100), r.rand(1.5), r.rand(1.0..2.0), r.rand(1.0...2.0), r.bytes(5), r.rand(1), r.seed, r.rand(2**32), r.rand(2**64)]
srand(7); [rand(10), rand, rand(5...9), rand(0), rand(-3), Random.rand(10), [1, 2, 3, 4].shuffle, [1, 2, 3].sample, srand(1)]
r = Random.new(2**80 + 5); [(1..10).to_a.shuffle(random: r), r.rand(100), [1].shuffle(random: r), r.rand(100)]
r = Random.new(3); a = (1..30).to_a; [0, 1, 2, 3, 5, 10, 11, 25, 40].map { |n| a.sample(n, random: r) }
r = Random.new(3); (1..2000).to_a.sample(12, random: r)
Random.new(1).rand(0)
[SecureRandom.hex.size, SecureRandom.hex(4).size, SecureRandom.uuid.match?(/\A\h{8}-\h{4}-4\h{3}-[89ab]\h{3}-\h{12}\z/), SecureRandom.alphanumeric(9).match?(/\A[a-z0-9]{9}\z/i), SecureRandom.random_number(1), SecureRandom.base64(3).size, SecureRandom.hex == SecureRandom.hex]
[Rational(2, 6), Rational("1.5/2"), Rational(0.5), " -3/9x".to_r, "x".to_r, 3.to_r, 0.75.to_r, 2**-2, 1.quo(3), 1.quo(2.0), Rational("x", exception: false)]
r = Rational(7, 2); [r + 1, 1 - r, r * r, 2 / r, r + 0.5, 0.5 * r, r**2, r**-1, 4**Rational(1, 2), r % 2, r.divmod(-2), r.div(2), r.fdiv(7), -r, (-r).abs, [r, 1, r].sum]
r = Rational(7, 2); [r == 3.5, 7 == r * 2, r == "a", r <=> "a", r > 3, 3 < r, 4.0 > r, r.zero?, r.positive?, [r, 1, 9.0].sort, { r => 1 }[Rational(14, 4)], r.is_a?(Numeric), r.integer?]
[Rational(5, 2), Rational(-5, 2), Rational(-22, 7), Rational(4)].map { [_1.to_i, _1.floor, _1.ceil, _1.round, _1.round(half: :even), _1.round(2), _1.floor(-1), _1.to_f, _1.to_s] }
r = Rational(1, 3); ["#{r}", "%.2f %d" % [r, r * 7], [r].to_json, Math.sqrt(r * 12), Integer(r * 7), Float(r), r.numerator, r.denominator]
Rational(1, 0)
0**-1
Rational("1/x")
Rational(nil)
Rational(1, 2) + nil
[Math.sinh(0.5), Math.sinh(-3), Math.sinh(30), Math.cosh(0.2), Math.cosh(2), Math.tanh(0.3), Math.tanh(-2), Math.tanh(400), Math.sinh(711)]
[Math.erf(0.5), Math.erf(-2), Math.erf(7), Math.gamma(5), Math.gamma(23), Math.gamma(172), Math.gamma(-0.0), Math.cbrt(2), Math.cbrt(-10), Math.cbrt(1e9)]
Math.gamma(-1)
[Math.log(2.5, 1e-7), Math.log(8, 1), Math.log(0, 2), Math.log(2, 0), Math.log(1000, 10), Math.sqrt(-0.0)]
[(10..1).step(-3).to_a, (0..1).step(Rational(1, 2)).to_a, -1.step(Rational(3, 2)).to_a, 10.anybits?(2.5), 1.5.div(-Float::INFINITY)]
