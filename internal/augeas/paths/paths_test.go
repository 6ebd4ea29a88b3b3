package paths

import (
	"strings"
	"testing"

	"example.com/pullet/internal/augeas/tree"
)

// sample is a small table of hosts, with a blank line, and a label that needs escapes.
func sample() *Env {
	root := &tree.Node{}
	hosts := root.Add("h")
	for _, line := range []string{"1 ip=a alias=x alias=y", "2 ip=b port=22", "3 ip=c alias=z port=8"} {
		words := strings.Fields(line)
		entry := hosts.Add(words[0])
		for _, word := range words[1:] {
			label, value, _ := strings.Cut(word, "=")
			entry.Add(label).SetText(value)
		}
	}
	hosts.Insert(1, "").Hidden = true
	root.Add("odd [name]").Add("two words")
	root.Clean()
	return &Env{Root: root, Context: hosts, Variables: map[string]Value{"h": Nodes(hosts)}}
}

var selections = map[string]string{
	"/":                                   `/h /odd\ \[name\]`,
	"*":                                   "/h/1 /h/2 /h/3",
	"/h/*[2]/":                            "/h/2",
	"*/alias[1]":                          "/h/1/alias[1]",
	"*/alias[last() - 1]":                 "/h/1/alias[2]",
	"$h/*[position() > 1][alias]":         "/h/3",
	"//port[. = '8']/../ip":               "/h/3/ip",
	"*[count(alias) = 2 or ip = 'b']":     "/h/1 /h/2",
	"*[alias and not(ip = 'a')]":          "/h/3",
	"*[alias != 'x']":                     "/h/1 /h/3",
	"*[alias !~ regexp('[xz]')]":          "/h/2",
	"*[ip =~ regexp('^[AB]$', 'i')]":      "/h/1 /h/2",
	"*['a.b' =~ glob(ip) + glob('.?')]":   "/h/1",
	"*[port][int(port) * 2 < 20]":         "/h/3",
	"*[label() >= '3']":                   "/h/3",
	"*/*[self::port]":                     "/h/2/port /h/3/port",
	"./3/port/preceding-sibling::*[1]":    "/h/3/alias",
	"./1/ip/following-sibling :: alias":   "/h/1/alias[1] /h/1/alias[2]",
	"//alias/ancestor::*":                 "/h/1 /h /h/3",
	"./2/descendant-or-self::*":           "/h/2 /h/2/ip /h/2/port",
	"(./3 | ./2 | ./3)/ip":                "/h/3/ip /h/2/ip",
	"./9 else ./2":                        "/h/2",
	"*[ip='q' else ip='b' else ip='c']":   "/h/2",
	"*[port and (ip='a' else ip='b')]":    "",
	"/*/seq::*[1]":                        "/h/1",
	`/odd\ \[name\]/two words`:            `/odd\ \[name\]/two\ words`,
	"//*[modified()] | /h/.x | /h/.. | x": "",
}

func TestSelect(t *testing.T) {
	for path, want := range selections {
		nodes, err := sample().Select(path)
		if got := strings.Join(Names(nodes), " "); err != nil || got != want {
			t.Errorf("%s selects %q (%v), want %q", path, got, err, want)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for path, want := range map[string]string{
		"":                       "empty name",
		"a[":                     "empty name at character 3",
		"a[b":                    "expected ]",
		"a['b]":                  "unclosed string",
		"*x":                     "unexpected text",
		"$none":                  "undefined variable",
		"none[nope()]":           "unknown function nope",
		"none[a = 1]":            "= cannot take these arguments",
		"1":                      "the result is not nodes",
		"*[int(alias) = 1]":      "int() needs one node",
		"*[. =~ regexp('(')]":    "unmatched (",
		strings.Repeat("(", 999): "nested too deeply",
	} {
		if _, err := sample().Select(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20s gives %v, want %q", path, err, want)
		}
	}
}

func TestSetCreatesWhatIsMissing(t *testing.T) {
	for path, want := range map[string]string{
		"./1/alias[last()+1]":  "/h/1/alias[3]",
		"*[ip = 'b']/new/deep": "/h/2/new/deep",
		"seq::*[ip = 'q']/ip":  "/h/4/ip",
		"$h/a else $h/b":       "/h/b",
		"./1/alias":            "more than one node",
		"*/new":                "more than one node",
		"*[ip = 'q']/ip":       "does not say what to create",
	} {
		env := sample()
		err := env.Set(path, new("marked"))
		marked, _ := env.Select("//*[. = 'marked']")
		got := strings.Join(Names(marked), " ")
		if got != want && (err == nil || !strings.Contains(err.Error(), want) || env.Root.Dirty) {
			t.Errorf("setting %s marks %q (%v), want %q", path, got, err, want)
		}
	}
}

func TestAVariableLosesRemovedNodes(t *testing.T) {
	env := sample()
	env.Variables["all"], _ = env.Eval("*/ip")
	if count, err := env.Remove("./1 | ./1/ip"); count != 4 || err != nil {
		t.Errorf("removed %d (%v), want 4", count, err)
	}
	if left, _ := env.Select("$all"); len(left) != 2 {
		t.Errorf("the variable holds %v", Names(left))
	}
}

// FuzzPath checks that no expression crashes, and that each node that one selects is found again by its name.
func FuzzPath(f *testing.F) {
	for path := range selections {
		f.Add(path)
	}
	f.Fuzz(func(t *testing.T, path string) {
		env := sample()
		nodes, _ := env.Select(path)
		for i, name := range Names(nodes) {
			if again, err := env.One(name); again != nodes[i] {
				t.Errorf("%q selects %q, which gives %v", path, name, err)
			}
		}
		_ = env.Set(path, nil)
		_ = env.Move(path, "/elsewhere")
		_, _ = env.Remove(path)
	})
}
