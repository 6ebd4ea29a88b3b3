package lib

import (
	"fmt"
	"runtime"
	"testing"
)

// TestBuildingIsLinear counts the bytes that are allocated, which grow as the time does but never vary.
func TestBuildingIsLinear(t *testing.T) {
	allocated := func(code string, n int) float64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		if _, err := New().EvalString("", fmt.Sprintf("n = %d; %s", n, code)); err != nil {
			t.Errorf("%s: %v", code, err)
		}
		runtime.ReadMemStats(&after)
		return float64(after.TotalAlloc - before.TotalAlloc)
	}
	for _, code := range []string{
		`s = +""; n.times { s << "é text" }`,
		`s = +""; n.times { s.concat("a", "b") << 99 }`,
		`s = +""; n.times { s.insert(-1, "text") }`,
		`s = "word " * n; s.slice!(0, 5) until s.empty?`,
		`s = "word " * n; s.chop! until s.empty?`,
		`s = "word " * n; s.bytesize.times { s.setbyte(_1, s.getbyte(_1) ^ 32) }`,
		`a = []; n.times { a.push(_1).concat([1]) }`,
		`a = [*1..n]; a.shift until a.empty?`,
		`a = []; n.times { a.unshift(_1) }`,
		`h = {}; n.times { h.merge!(_1 => 1) }; h.delete(h.first[0]) until h.empty?`,
		`s = Set.new; n.times { s << "k#{_1}"; s.include?("k") }`,
		`io = StringIO.new; n.times { io.puts "line" }; io.rewind; io.each_line {}`,
		`d = Digest::SHA256.new; n.times { d << "text" }; d.hexdigest`,
		`d = OpenSSL::HMAC.new("k", "SHA1"); n.times { d.update("text") }; d.hexdigest`,
		`s = StringScanner.new("word " * n); s.scan(/\w+ /) until s.eos?`,
		`("a,b\n" * n).gsub(/,/) { ";" }.lines.map { _1.split(";") }.flatten.uniq.join`,
		`(1..n).to_h { ["k#{_1}", [_1]] }.then { [YAML.load(_1.to_yaml), JSON.parse(_1.to_json)] }`,
	} {
		allocated(code, 10) // the classes are built on first use
		if growth := allocated(code, 2000) / allocated(code, 500); growth > 8 {
			t.Errorf("%s: four times the input takes %.0f times the memory", code, growth)
		}
	}
}
