package applier_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/pullet/applier"
	"example.com/pullet/applier/internal/applytest"
	"example.com/pullet/internal/mask"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
)

func secret(text string) pcore.Value { return pcore.NewSensitive(pcore.String(text)) }

// TestNoSecretLeaks takes each route through a first value, a second, and a catalog that has dropped it.
func TestNoSecretLeaks(t *testing.T) {
	type resources = []*catalog.Resource
	routes := map[string]func(path, text string) resources{
		"sensitive content": func(path, text string) resources {
			return resources{declare("file", path, "content", secret(text), "backup", "puppet", "audit", "content")}
		},
		"masked content": func(path, text string) resources {
			return resources{declare("file", path, "content", text, "backup", "puppet")}
		},
		"masked property": func(path, text string) resources {
			return resources{declare("file", path+".link", "target", text), declare("file", path, "content", text)}
		},
		"deferred content": func(path, text string) resources {
			return resources{declare("file", path, "content", deferred("id", secret(text)))}
		},
		"fragment": func(path, text string) resources {
			return resources{
				declare("concat_file", path, "backup", "puppet"),
				declare("concat_fragment", "f", "target", path, "content", deferred("id", secret(text))),
			}
		},
		"line in a plain file": func(path, text string) resources {
			return resources{
				declare("file", path, "content", "plain\n", "backup", "puppet"),
				declare("file_line", "l", "path", path, "line", secret(text)),
			}
		},
		"refused content": func(path, text string) resources {
			return resources{declare("file", path, "content", secret(text), "validate_cmd", "/usr/bin/tr a-z A-Z <%; false")}
		},
		"commands": func(_, text string) resources {
			return resources{
				declare("exec", "command", "command", secret("/bin/echo "+text+"; false"), "logoutput", true),
				declare("exec", "guard", "command", "/bin/true", "unless", secret("/"+text)),
				declare("exec", "variable", "command", "/bin/echo $A; nosuchtool", "environment", pcore.Array{secret("A=" + text)}),
				declare("notify", "message", "message", pcore.HashOf(pcore.String("k"), secret(text))),
				declare("file", "/nowhere/x", "mode", deferred("id", secret(text))),
			}
		},
	}
	for name, route := range routes {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "file")
			options := applier.Options{StateDir: t.TempDir(), ShowDiff: true, Resolver: resolver(nil)}
			options.Journal = options.StateDir + "/owed.json"
			var seen strings.Builder
			apply := func(list resources) {
				for _, options.Noop = range []bool{true, false} {
					r := applytest.Apply(t, options, list...)
					report, _ := json.Marshal(r.Report)
					seen.WriteString(r.Log + string(report))
				}
			}
			traces := []string{"swordfish"}
			for _, text := range []string{"swordfish1", "swordfish2"} {
				if options.Mask = new(mask.Set); strings.HasPrefix(name, "masked") {
					options.Mask.Add(text)
				}
				apply(route(path, text))
				written, _ := os.ReadFile(path)
				traces = append(traces, fmt.Sprintf("%x", sha256.Sum256(written)), fmt.Sprintf("%x", sha256.Sum256([]byte(text))))
			}
			options.Mask = nil
			apply(resources{declare("file", path, "content", "no secret\n", "backup", "puppet")})
			err := filepath.WalkDir(options.StateDir, func(path string, _ fs.DirEntry, err error) error {
				stored, _ := os.ReadFile(path)
				seen.WriteString(path + string(stored))
				return err
			})
			for _, trace := range traces {
				if err != nil || strings.Contains(strings.ToLower(seen.String()), trace) {
					t.Fatalf("%s leaks (%v):\n%s", trace, err, seen.String())
				}
			}
			if r := applytest.Apply(t, options, declare("file", path, "content", "shown\n")); !strings.Contains(r.Log, "-no secret\n+shown") {
				t.Errorf("a file that is plain again has no diff:\n%s", r.Log)
			}
		})
	}
}

func TestASecretThatWasThereAlreadyIsNeverShown(t *testing.T) {
	const secret = "password=hunter2\n"
	for name, content := range map[string]pcore.Value{
		"Sensitive": pcore.NewSensitive(pcore.String(secret)),
		"Deferred":  deferred("id", pcore.NewSensitive(pcore.String(secret))),
	} {
		dir := t.TempDir()
		options := applier.Options{StateDir: dir + "/state", ShowDiff: true, Resolver: resolver(nil)}
		applytest.Write(t, dir+"/whole", secret)
		applytest.Write(t, dir+"/joined", secret)
		applytest.Write(t, dir+"/edited", secret)
		applytest.Apply(t, options,
			declare("file", dir+"/whole", "content", content),
			declare("concat_file", dir+"/joined"),
			declare("concat_fragment", "part", "target", dir+"/joined", "content", content),
			declare("file_line", "line", "path", dir+"/edited", "match", "^password", "replace", false, "line", content),
		).Want(t)

		var plain []*catalog.Resource
		for _, file := range []string{"whole", "joined", "edited"} {
			plain = append(plain, declare("file", dir+"/"+file, "content", "auth=peer\n", "backup", "puppet"))
		}
		r := applytest.Apply(t, options, plain...)
		if _, err := os.Stat(dir + "/state/clientbucket"); err == nil || strings.Contains(r.Log, "hunter2") || r.Counts.Changed != 3 {
			t.Errorf("%s: the secret was shown or backed up:\n%s", name, r.Log)
		}
	}
}
