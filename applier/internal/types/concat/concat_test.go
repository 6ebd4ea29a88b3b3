package concat_test

import (
	"testing"

	"example.com/pullet/applier"
	"example.com/pullet/applier/internal/applytest"
)

func TestAssembly(t *testing.T) {
	for want, attributes := range map[string][]any{
		`{"a":[1]}{"a":[2]}`:         nil,
		"{\"a\":[2]}\n{\"a\":[1]}\n": {"order", "alpha", "ensure_newline", true},
		`{"a":[1,2]}`:                {"format", "json"},
		`[{"a":[1]},{"a":[2]}]`:      {"format", "json-array"},
		"---\na:\n- 1\n- 2\n":        {"format", "yaml"},
	} {
		dir := t.TempDir()
		applytest.Write(t, dir+"/part", `{"a":[1]}`)
		applytest.Twice(t, applier.Options{},
			applytest.Declare("concat_file", dir+"/whole", append(attributes, "tag", "mine")...),
			applytest.Declare("concat_fragment", "ten", "target", dir+"/whole", "content", `{"a":[2]}`),
			applytest.Declare("concat_fragment", "nine", "tag", "mine", "order", 9, "source", dir+"/part"))
		applytest.Holds(t, dir+"/whole", want)
	}
}

func TestEmptyFileIsOptional(t *testing.T) {
	path := t.TempDir() + "/whole"
	applytest.Twice(t, applier.Options{}, applytest.Declare("concat_file", path))
	applytest.Twice(t, applier.Options{}, applytest.Declare("concat_file", path, "create_empty_file", false))
	applytest.Holds(t, path, "absent")
}

func TestMissingSourceKeepsTheFileAndIsReported(t *testing.T) {
	path := t.TempDir() + "/whole"
	applytest.Write(t, path, "old")
	r := applytest.Apply(t, applier.Options{}, applytest.Declare("concat_file", path), applytest.Declare("concat_fragment", "f", "target", path, "source", path+".missing"))
	applytest.Holds(t, path, "old")
	if !r.FailedToGenerate {
		t.Error(r.Log)
	}
}
