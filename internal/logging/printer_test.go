package logging

import (
	"strings"
	"testing"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/mask"
)

func TestFormats(t *testing.T) {
	src := &diag.Source{Path: "site.pp", Text: "file { 'a': }\r\n\tfile { 'a': content => 'hunter2' }\r\n"}
	problem := &diag.Error{
		Message: "Twice\x1b[2J\nhunter2", At: diag.Pos{Src: src, Line: 2, Col: 2}, Hint: "Declare it once.",
		Notes: []diag.Note{{At: diag.Pos{Src: src, Line: 1, Col: 1}, Text: "first declared"}},
	}
	var secrets mask.Set
	secrets.Add("hunter2")
	for format, want := range map[Format]string{
		Console: `Error: Twice�[2J
[redacted] (file: site.pp, line: 2, column: 2)
     2 |  file { 'a': content => '[redacted]' }
       |  ^
  first declared: site.pp:1
     1 | file { 'a': }
       | ^
  Declare it once.
`,
		Journal: "<3>Twice�[2J\n<3>[redacted] (file: site.pp, line: 2, column: 2)\n",
		JSON:    `{"level":"err","message":"Twice\u001b[2J\n[redacted] (file: site.pp, line: 2, column: 2)"}` + "\n",
	} {
		var out strings.Builder
		log := diag.Log((&Printer{Err: &out, Format: format, Level: diag.Notice, Detail: true, Mask: &secrets}).Log)
		log.Printf(diag.Info, "too quiet to show")
		log.Error(problem)
		if out.String() != want {
			t.Errorf("got:\n%s\nwant:\n%s", &out, want)
		}
	}
}
