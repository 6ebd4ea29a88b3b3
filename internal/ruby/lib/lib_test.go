package lib

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/pullet/internal/ruby"
)

func TestMain(m *testing.M) {
	time.Local = time.FixedZone("UTC", 0) // as in testdata/record.sh
	os.Exit(m.Run())
}

func fileLines(t testing.TB, name string) []string {
	t.Helper()
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSuffix(string(data), "\n"), "\n")
}

func topics(t testing.TB) []string {
	t.Helper()
	files, err := filepath.Glob("testdata/*.rb")
	if err != nil || len(files) == 0 {
		t.Fatal("no expressions: ", err)
	}
	return files
}

// answer evaluates a line and writes the outcome as testdata/record.sh does.
func answer(in *interp, line string) (out string) {
	v, err := in.EvalString("case.rb", line)
	if err == nil {
		err = in.Protect(func() { out = in.Inspect(v) })
	}
	if e, ok := errors.AsType[*ruby.Exception](err); ok {
		out = ruby.ClassOf(e).Name + ": " + e.Error()
	} else if err != nil {
		out = err.Error()
	}
	return strings.ReplaceAll(out, "\n", `\n`)
}

func withCommands() *interp {
	in := New()
	in.System = &ruby.Machine{Commands: true}
	return in
}

func TestAgreesWithRuby(t *testing.T) {
	for _, file := range topics(t) {
		lines, wants := fileLines(t, file), fileLines(t, strings.TrimSuffix(file, "rb")+"want")
		t.Run(filepath.Base(file), func(t *testing.T) {
			if len(lines) != len(wants) {
				t.Fatalf("%d expressions, %d answers: run testdata/record.sh", len(lines), len(wants))
			}
			t.Chdir("testdata")
			for i, line := range lines {
				if got := answer(withCommands(), line); got != wants[i] {
					same := 0
					for same < min(len(got), len(wants[i])) && got[same] == wants[i][same] {
						same++
					}
					from := max(same-40, 0)
					t.Errorf("line %d: %.60s\n got %.200s\nwant %.200s", i+1, line, got[from:], wants[i][from:])
				}
			}
		})
	}
}

func TestLimitsAndRefusals(t *testing.T) {
	for code, want := range map[string]string{
		`"x" * 10**12`:                                      "more than 128 MB",
		`"x".ljust(10**12)`:                                 "more than 128 MB",
		`[1] * 2**62`:                                       "more than 128 MB",
		`Array.new(10**10)`:                                 "more than 128 MB",
		`[][10**10] = 1`:                                    "more than 128 MB",
		`[].pack("x9999999999999999999999")`:                "more than 128 MB",
		`s = "x" * 999; loop { s += s }`:                    "more than 128 MB",
		`s = "x" * 999; loop { s << s }`:                    "more than 128 MB",
		`(["x" * 10**6] * 10**6).join`:                      "more than 128 MB",
		`a = [*1..999]; a.product(a, a, a)`:                 "more than 128 MB",
		`(1..12).max_by(3) { _1 % 4 }`:                      "members that tie",
		`%w[aa b cc d].min(3) { _1.size <=> _2.size }`:      "members that tie",
		`10**10**10`:                                        "an Integer of more than",
		`1 << 2**40`:                                        "an Integer of more than",
		`a = []; 9999.times { a = [a] }; a.inspect`:         "stack level too deep",
		`a = []; 9999.times { a = [a] }; a.to_yaml`:         "stack level too deep",
		`OpenSSL::PKCS5.pbkdf2_hmac_sha1("", "", 10**9, 8)`: "rounds of PBKDF2",
		`"a".crypt("$6$rounds=999999999$s")`:                "more than 10,000,000 rounds",
		`File.read("/dev/zero")`:                            "reading the device or pipe /dev/zero",
		`File.open("out", "w")`:                             "changing the file",
		`File.write("out", "")`:                             "is not allowed here",
		`open("|id")`:                                       "open on a command",
		`(-8) ** 0.5`:                                       "Complex",
		`"a".encode("Shift_JIS")`:                           "the encoding Shift_JIS is outside",
		`Regexp.new('\X')`:                                  `in a regexp, \X is outside`,
		`Time.parse("10:00")`:                               "guessing the layout of a date",
		`"a".freeze.sub!(1, "")`:                            "wrong in two ways (FrozenError and TypeError)",
		`Time.utc(2024, 13, 1, 2**40)`:                      "wrong in two ways (ArgumentError and RangeError)",
		`[1].first(Float::INFINITY)`:                        "Infinity in place of an Integer",
		`Marshal.dump(1).size`:                              "the bytes of Marshal.dump",
		`Object.new.to_yaml`:                                "to_yaml of a Object",
		`Enumerator.new { _1 << 1 }.next`:                   "Enumerator#next",
		`"a".encode("UTF-8", fallback: {})`:                 "the option :fallback of encode",
	} {
		if got := answer(New(), "begin; "+code+"; rescue Exception; end"); !strings.Contains(got, want) {
			t.Errorf("%s\n got %.200s\nwant %s", code, got, want)
		}
	}
}

func TestReportsContactWithTheOutside(t *testing.T) {
	for code, want := range map[string]string{
		`Time.now.utc`:             "clock",
		`Time.at(0)`:               "identity time zone",
		`rand(5)`:                  "random",
		`[1, 2].shuffle`:           "random",
		`SecureRandom.hex`:         "random",
		`srand(1); srand; rand`:    "random",
		`ENV["HOME"]`:              "environment variable HOME",
		`File.exist?("/etc/motd")`: "file status /etc/motd",
		`Dir["/etc/mot*"]`:         "folder /etc/",
		`Etc.getpwuid(0)`:          "file /etc/passwd",

		`srand(1); rand; Random.new(2).rand; File.join("a", "b"); Time.utc(2020).to_s`: "",
	} {
		var reached []string
		in := New()
		in.System = &ruby.Machine{Record: func(i ruby.Input) { reached = append(reached, i.String()) }}
		if _, err := in.EvalString("", code); err != nil || want == "" && reached != nil || want != "" && !slices.Contains(reached, want) {
			t.Errorf("%s: reached %q, want %q; error %v", code, reached, want, err)
		}
	}
}

func TestProcessStateStaysInOneInterpreter(t *testing.T) {
	in := New()
	answer(in, `ENV["PULLET_OWN"] = "1"; Dir.chdir("/")`)
	if !slices.Contains(Environ(in), "PULLET_OWN=1") || WorkDir(in) != "/" {
		t.Error("the interpreter lost its own changes")
	}
	if got := answer(New(), `[ENV["PULLET_OWN"], Dir.pwd == "/"]`); got != "[nil, false]" {
		t.Errorf("another interpreter sees %s", got)
	}
}

func TestOpenURI(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); r.URL.Path == "/who" {
			fmt.Fprint(w, user, ":", password)
		} else {
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	var reached []string
	in := New()
	in.System = &ruby.Machine{Record: func(i ruby.Input) {
		if i.Kind != ruby.Variable {
			reached = append(reached, i.String())
		}
	}}
	got := answer(in, `u = "`+server.URL+`"; [URI("#{u}/who?token=x").read,
		OpenURI.open_uri("#{u}/who", http_basic_authentication: %w[a b]).read, (URI.open(u) rescue [$!.message, $!.io.status])]`)
	if want := `[":", "a:b", ["404 Not Found", ["404", "Not Found"]]]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if want := "network " + server.Listener.Addr().String(); len(reached) != 3 || reached[0] != want {
		t.Errorf("reached %q, want %q three times", reached, want)
	}
}

// TestNoArgumentCrashesAMethod calls each method that Ruby's classes have with values from the edges.
func TestNoArgumentCrashesAMethod(t *testing.T) {
	samples := map[string]string{
		"String": `+"é\xff a"`, "Array": `[1, [2, "a"], nil]`, "Hash": `{1 => [2]}`, "Range": `-2..2**62`, "Integer": `-2**63`,
		"Float": `1e300`, "Symbol": `:é`, "Regexp": `/(a)|/`, "MatchData": `"éa".match(/(b)?a/)`, "Set": `Set[1]`,
		"Enumerable": `[[], 1].each`, "Time": `Time.at(2**40)`, "Date": `Date.new(2000)`, "IPAddr": `IPAddr.new("::1/64")`,
	}
	edges := []string{"", "nil", "-1", "2**63 - 1", "-2**63", "2**70", "0.0 / 0", `""`, `"\xff".b`, "[]", "{}", "(-9..2**63 - 1)", "//",
		"2**63 - 1, 2**63 - 1", "1, -2**63", `//, -9`, `-9, ""`, `2**63 - 1, 1, ""`}
	ctx, cancel := context.WithCancel(t.Context())
	cancel() // ends a long loop at its first check
	for _, line := range fileLines(t, "../known.txt") {
		key, methods, _ := strings.Cut(line, "# ")
		for method := range strings.FieldsSeq(methods) {
			for i := 0; i < len(edges) && samples[key] != ""; i++ {
				in := New()
				in.Context = ctx
				code := fmt.Sprintf("(%s).__send__(%q, %s) { |x| x }", samples[key], method, edges[i])
				_, err := in.EvalString("", code)
				if r, ok := errors.AsType[*ruby.Refusal](err); ok && r.Stack != nil {
					t.Errorf("%s: %v", code, r)
				}
			}
		}
	}
}

// offline is a machine on which a mutated program can reach no network.
type offline struct{ ruby.Machine }

func (*offline) Dial(context.Context, string, string) (net.Conn, error) {
	return nil, errors.ErrUnsupported
}

// FuzzLibrary looks for arguments that crash a native method.
func FuzzLibrary(f *testing.F) {
	for _, file := range topics(f) {
		for _, line := range fileLines(f, file) {
			f.Add(line)
		}
	}
	f.Fuzz(func(t *testing.T, code string) {
		if strings.Contains(code, "Dir") || strings.Contains(code, "glob") || strings.Contains(code, "Find") {
			return // a mutation could walk the whole machine
		}
		in := New()
		defer Close(in)
		in.System = &offline{}
		ctx, cancel := context.WithCancel(t.Context())
		cancel() // ends the program at its first check, after a few thousand steps
		in.Context = ctx
		_, err := in.EvalString("case.rb", code)
		if r, ok := errors.AsType[*ruby.Refusal](err); ok && r.Stack != nil {
			t.Errorf("%v\n%s", r, r.Stack)
		}
	})
}

func BenchmarkTemplateWork(b *testing.B) {
	in := New()
	for b.Loop() {
		answer(in, `(1..100).to_h { ["key#{_1}", [_1, "v"]] }.sort.map { |k, v| "#{k.upcase.ljust(9)} #{v.join(',').gsub(/\d/, 'x')}" }.join("\n")`)
	}
}
