package spec

import (
	"slices"
	"testing"

	"example.com/pullet/internal/app/preview/fleet"
	"example.com/pullet/internal/config"
)

// The lab's test/specs checks that rspec-puppet gives this suite the same verdicts.
func TestEachExampleEndsAsItsGroupSays(t *testing.T) {
	workspace := fleet.NewWorkspace(fleet.Options{Config: &config.Config{}, Installed: true})
	defer workspace.Close()
	report, err := Run(t.Context(), Options{
		Targets: []string{"testdata/shop"}, Workspace: workspace, Print: func(text string) { t.Log(text) }, Each: func(*Example) {},
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, e := range report.Examples {
		if !slices.Contains(e.Groups, string(e.Status)) {
			t.Errorf("%s:%d is %s: %s%+v", e.File, e.Line, e.Status, e.Reason, e.Exception)
		}
	}
	if got, want := report.Summary(), "81 examples, 31 failures, 4 pending"; got != want {
		t.Errorf("summary is %q, want %q: %q", got, want, report.Errors)
	}
}
