package doctor

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"example.com/pullet/internal/app/preview/fleet"
	"example.com/pullet/internal/app/preview/plan"
	"example.com/pullet/internal/app/run"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/sys/proc"
)

//go:embed compile.rb
var compileScript []byte

// Comparison is how pullet's catalogs stand against Puppet's.
type Comparison struct {
	Version     string       `json:"puppet_version"`
	Same        int          `json:"same"`
	BothRefuse  int          `json:"both_refuse"`
	Differences []Difference `json:"differences"`
}

// Difference is how one host differs: Changes lead from Puppet's catalog to pullet's.
type Difference struct {
	Host    string        `json:"host"`
	Remark  string        `json:"remark,omitempty"`
	Changes []plan.Change `json:"changes,omitempty"`
}

// AgainstPuppet compiles each host with the installed Puppet too. Neither side sees other hosts' exports.
func AgainstPuppet(ctx context.Context, t *fleet.Tree, hosts []*fleet.Host) (*Comparison, error) {
	scratch, err := t.Scratch()
	if err != nil {
		return nil, err
	}
	result := &Comparison{Differences: []Difference{}}
	if result.Version, err = runPuppet(ctx, t, hosts, scratch); err != nil {
		return nil, err
	}
	// Puppet knows the tree by a link that has the environment's name.
	link := []byte(filepath.Join(scratch, "environments", t.EnvironmentName()))
	read := func(i int, ending string) ([]byte, error) {
		data, err := os.ReadFile(filepath.Join(scratch, strconv.Itoa(i)+ending))
		return bytes.ReplaceAll(data, link, []byte(t.Dir)), err
	}
	for i, h := range hosts {
		own, d := t.Alone(ctx, h), Difference{Host: h.Label()}
		refusal, _ := read(i, ".error")
		data, missing := read(i, ".json")
		switch {
		case missing != nil && own.Err != nil:
			result.BothRefuse++
			continue
		case missing != nil:
			d.Remark = "Only Puppet refuses it: " + t.Paths().Text(string(refusal))
		case own.Err != nil:
			d.Remark = "Only pullet refuses it: " + t.Paths().Text(own.Err.Error())
		default:
			if err := d.compare(own, data); err != nil {
				return nil, fmt.Errorf("compare the catalogs of %s: %w", h.Label(), err)
			}
		}
		if d.Remark == "" && d.Changes == nil {
			result.Same++
		} else {
			result.Differences = append(result.Differences, d)
		}
	}
	return result, context.Cause(ctx)
}

func (d *Difference) compare(own *fleet.Compiled, puppet []byte) error {
	// Both go through JSON, so that only what an agent would get can differ.
	theirs, err1 := catalog.ParseJSON(puppet, nil)
	ours, err2 := catalog.ParseJSON(own.Result.Catalog.JSON(true), nil)
	if err := errors.Join(err1, err2); err != nil {
		return err
	}
	d.Changes = plan.Catalogs(own.Tree, theirs, ours)
	if d.Changes != nil {
		return nil
	}
	edges := func(c *catalog.Catalog) (list []string) {
		for _, e := range c.Edges {
			list = append(list, e.Source.String()+e.Target.String())
		}
		slices.Sort(list)
		return list
	}
	if !slices.EqualFunc(theirs.Resources, ours.Resources, func(a, b *catalog.Resource) bool { return a.Ref == b.Ref }) {
		d.Remark = "The resources are the same, but come in another order"
	} else if !slices.Equal(edges(theirs), edges(ours)) {
		d.Remark = "The resources are the same, but lie in other containers"
	}
	return nil
}

// puppetRuby finds the Ruby that has Puppet's libraries.
func puppetRuby() (string, error) {
	const bundled = "/opt/puppetlabs/puppet/bin/ruby"
	if _, err := os.Stat(bundled); err == nil {
		return bundled, nil
	}
	if _, err := exec.LookPath("puppet"); err != nil {
		return "", errors.New("--against-puppet needs Puppet or OpenVox, and there is no puppet command on the PATH")
	}
	return exec.LookPath("ruby")
}

type jobHost struct {
	Name       string                     `json:"name"`
	Facts      json.RawMessage            `json:"facts"`
	Classes    map[string]json.RawMessage `json:"classes"`
	Parameters json.RawMessage            `json:"parameters"`
}

func hashJSON(h *pcore.Hash) json.RawMessage {
	if h == nil {
		return json.RawMessage("{}")
	}
	return pcore.JSON(h)
}

// runPuppet keeps all of Puppet's own folders in scratch, and gives its version.
func runPuppet(ctx context.Context, t *fleet.Tree, hosts []*fleet.Host, scratch string) (string, error) {
	ruby, err := puppetRuby()
	if err != nil {
		return "", err
	}
	c, environments := t.Config, filepath.Join(scratch, "environments")
	settings := []string{"--color=false", "--environmentpath", environments, "--basemodulepath", c.Basemodulepath, "--strict", c.Strict}
	for _, folder := range []string{"confdir", "vardir", "codedir", "logdir", "rundir"} {
		settings = append(settings, "--"+folder, filepath.Join(scratch, folder))
	}
	for _, dir := range filepath.SplitList(c.Vendormoduledir) {
		if _, err := os.Stat(dir); err == nil {
			settings = append(settings, "--vendormoduledir", dir)
			break // Puppet takes one
		}
	}
	if !c.StrictVariables {
		settings = append(settings, "--no-strict_variables")
	}
	if c.HieraConfig != "" {
		settings = append(settings, "--hiera_config", c.HieraConfig)
	}
	jobs := make([]jobHost, len(hosts))
	for i, h := range hosts {
		jobs[i] = jobHost{h.Name, hashJSON(run.LazyFacts(h.Facts)), map[string]json.RawMessage{}, hashJSON(h.Node.Parameters)}
		for _, class := range h.Node.Classes {
			jobs[i].Classes[class.Name] = hashJSON(class.Parameters)
		}
	}
	job, err := json.Marshal(map[string]any{"settings": settings, "environment": t.EnvironmentName(), "hosts": jobs})
	script := filepath.Join(scratch, "compile.rb")
	if err := errors.Join(err, os.Mkdir(environments, 0o700), os.Symlink(t.Dir, filepath.Join(environments, t.EnvironmentName())),
		os.WriteFile(filepath.Join(scratch, "job.json"), job, 0o600), os.WriteFile(script, compileScript, 0o600)); err != nil {
		return "", err
	}
	result, err := proc.Run(ctx, proc.Command{Argv: []string{ruby, script, scratch}, Timeout: time.Duration(len(hosts)+1) * 5 * time.Minute})
	if err == nil && result.Code != 0 {
		err = fmt.Errorf("Puppet could not be run: %.500s", bytes.TrimSpace(result.Stderr))
	}
	return string(result.Stdout), err
}
