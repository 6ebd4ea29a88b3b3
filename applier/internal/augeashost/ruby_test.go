package augeashost_test

import (
	"fmt"
	"strings"
	"testing"

	"example.com/pullet/applier/internal/applytest"
	"example.com/pullet/applier/internal/augeashost"
	"example.com/pullet/applier/internal/host"
	"example.com/pullet/internal/augeas/rubyaugeas"
	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/ruby/lib"
)

// eval runs Ruby with aug open on a root whose /etc/app/conf has two settings. It gives the result, inspected, or the error.
func eval(t *testing.T, code string) (result, conf string) {
	t.Setenv("AUGEAS_LENS_LIB", "")
	root := t.TempDir()
	applytest.Write(t, root+"/etc/app/conf", "a=1\na = 2\n")
	applytest.Write(t, root+"/etc/app/bad", "a=1\n?\n")
	in := lib.New()
	in.System = &ruby.Machine{Writable: []string{root}}
	rubyaugeas.Install(in, augeashost.Of(&host.Host{}))
	v, err := in.EvalString("test.rb", fmt.Sprintf(`Augeas.open(%q, '../../../internal/augeas/testdata', Augeas::NO_STDINC | Augeas::NO_MODL_AUTOLOAD) do |aug|
		aug.transform(lens: 'Blocks', incl: ['/etc/app/*'], excl: [])
		aug.load!
		aug.context = '/files/etc/app/conf'
		%s
	end.inspect`, root, code))
	if err != nil {
		return err.Error(), root + "/etc/app/conf"
	}
	return in.ToS(v), root + "/etc/app/conf"
}

func TestMethodsAnswerAsTheGemDoes(t *testing.T) {
	for code, want := range map[string]string{
		`aug.match('a')`: `["/files/etc/app/conf/a[1]", "/files/etc/app/conf/a[2]"]`,
		`[aug.get('a[2]'), aug.get('none'), aug.get('a'), aug.error[:code] == Augeas::EMMATCH]`:   `["2", nil, nil, true]`,
		`[aug.exists('a[1]'), aug.exists('a'), aug.label('a[1]'), aug.label('none')]`:             `[true, false, "a", nil]`,
		`[aug.set('a', '3'), aug.clear('a'), aug.insert('none', 'b', true), aug.rm('a')]`:         `[["3"], false, -1, 2]`,
		`[aug.defnode('v', 'a', nil), aug.defnode('v', 'b', 'x'), aug.get('$v'), aug.touch('b')]`: `[2, 1, "x", nil]`,
		`[aug.setm('a', nil, '7'), aug.rename('a', 'b/c'), aug.rename('a', 'b')]`:                 `[2, false, 2]`,
		`aug.defvar('v', 'a'); aug.rm('a'); aug.load; aug.match('$v').size`:                       `2`,
		`%w[. line char].map { |n| aug.get("/augeas/files/etc/app/bad/error/#{n}") }`:             `["parse_failed", "2", "0"]`,
		`aug.srun("set b 'x y'\n# note\nget b\nmatch a 2\nprint b\nls .")`: `[5, "b = x y\n/files/etc/app/conf/a[2]\n` +
			`/files/etc/app/conf/b = \"x y\"\na[1] = 1\na[2] = 2\nb = x y\n"]`,
		`aug.set('list/09', '1'); aug.save!; aug.load; kept = aug.label('list/*')
		 aug.rm('/augeas/files//mtime'); aug.load; [kept, aug.label('list/*')]`: `["09", "1"]`,
		`aug.srun('bogus')`: `[-1, ""]`,
		`aug.set('/in', "k='v'\n"); aug.text_store('Blocks.lns', '/in', '/t'); aug.set('/t/k', 'w')
		 aug.text_retrieve('Blocks.lns', '/in', '/t', '/out'); aug.get('/out')`: `"k='w'\n"`,
		`aug.set('b', 'x y'); [aug.save, aug.get('/augeas/files/etc/app/conf/error')]`: `[false, "put_failed"]`,
		`begin; aug.set!('a', '3'); rescue Augeas::Error => e; e.message; end`:         `"more than one node matches a"`,
		`aug.match('[')`:          "Matching path expression '[' failed",
		`aug.close; aug.get('a')`: "Failed to retrieve connection",
		`aug.transform(lens: 'Hosts.lns', incl: '/etc/hosts'); aug.load`: "install the package augeas",
		`aug.span('a[1]')`: "Augeas#span",
	} {
		if got, _ := eval(t, code); !strings.Contains(got, want) {
			t.Errorf("%s\n got %s\nwant %s", code, got, want)
		}
	}
}

func TestEachWayToSave(t *testing.T) {
	const old, changed = "a=1\na = 2\n", "a=1\na = 3\n"
	for mode, want := range map[string][3]string{
		"overwrite": {changed, "absent", "absent"},
		"backup":    {changed, old, "absent"},
		"newfile":   {old, "absent", changed},
		"noop":      {old, "absent", "absent"},
	} {
		got, conf := eval(t, `aug.set('/augeas/save', '`+mode+`'); aug.set('a[2]', '3'); aug.save!; aug.get('/augeas/events/saved')`)
		if got != `"/files/etc/app/conf"` {
			t.Errorf("%s saves %s", mode, got)
		}
		for i, suffix := range []string{"", ".augsave", ".augnew"} {
			applytest.Holds(t, conf+suffix, want[i])
		}
	}
}
