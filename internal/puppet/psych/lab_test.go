//go:build lab

package psych

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"example.com/pullet/internal/labtest"
	"example.com/pullet/internal/puppet/pcore"
)

func TestDumpGivesRubysBytes(t *testing.T) {
	formats := []Format{{}, {}, {Indentation: 4}, {LineWidth: 20}, {LineWidth: -1}, {Indentation: 3, LineWidth: 5}}
	data := awkwardData(3)
	var jobs pcore.Array
	var ours []string
	for seed := range 20_000 {
		v, format, options := data.Example(seed), formats[seed%len(formats)], pcore.NewHash(2)
		if format.Indentation != 0 {
			options.Set(pcore.String("indentation"), pcore.Integer(format.Indentation))
		}
		if format.LineWidth != 0 {
			options.Set(pcore.String("line_width"), pcore.Integer(format.LineWidth))
		}
		text, err := Dump(v, format)
		if err != nil {
			t.Fatal(err)
		}
		jobs, ours = append(jobs, pcore.Array{v, options}), append(ours, text)
	}
	dir := labtest.Dir(t)
	if err := os.WriteFile(filepath.Join(dir, "jobs.json"), pcore.JSON(jobs), 0o600); err != nil {
		t.Fatal(err)
	}
	result := labtest.Run(t, labtest.Reference, dir,
		`ruby -Eutf-8 -ryaml -rjson -e 'File.write("out.json", JSON.load_file("jobs.json").map { |v, o| v.to_yaml(o.transform_keys(&:to_sym)) }.to_json)'`)
	out, _ := os.ReadFile(filepath.Join(dir, "out.json"))
	var rubys []string
	if err := json.Unmarshal(out, &rubys); err != nil || len(rubys) != len(ours) {
		t.Fatal(err, result)
	}
	differences := 0
	for i, want := range rubys {
		if ours[i] != want {
			differences++
			if differences <= 12 {
				t.Errorf("%s\n got %q\nwant %q", pcore.JSON(jobs[i]), ours[i], want)
			}
		}
	}
	t.Logf("%d of %d differ", differences, len(ours))
}
