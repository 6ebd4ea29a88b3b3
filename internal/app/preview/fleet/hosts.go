package fleet

import (
	"context"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"example.com/pullet/internal/app/run"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/facts"
	"example.com/pullet/internal/identity"
	"example.com/pullet/internal/puppet/pcore"
)

// Host is one machine to compile for.
type Host struct {
	Name    string
	System  string // of a made-up host; empty for one with facts of its own
	Facts   *facts.Set
	Trusted *pcore.Hash // nil for a host with no certificate
	Node    run.Classification
}

// Label tells a made-up host from its twin on the other system.
func (h *Host) Label() string {
	if h.System == "" {
		return h.Name
	}
	return h.Name + " (" + h.System + ")"
}

// Selection says where hosts come from. With no facts they are made up from the node definitions.
type Selection struct {
	FactsDir  string
	FactsFile string
	Node      string // the host of FactsFile, or one more to make up
	System    string // make hosts up for this one alone
}

// Roster is the hosts to compile.
type Roster struct {
	// Fleets do not see each other's exports. There is one for each made-up system, or else just one.
	Fleets [][]*Host
	// Unmatched says what made-up hosts cannot show: node definitions that none reaches, and real hosts' certificates.
	Unmatched []Finding
}

// MadeUp reports whether the hosts have built-in facts.
func (r Roster) MadeUp() bool { return r.Fleets[0][0].System != "" }

// Hosts lists every fleet's hosts in turn.
func (r Roster) Hosts() []*Host { return slices.Concat(r.Fleets...) }

// Excused reports whether a made-up host's failure may only mean that the repo is not written for its system:
// its twin on another system works, or nothing works on its own while something does on another.
func (r Roster) Excused(h *Host, works func(*Host) bool) bool {
	var twin, own, other bool
	for _, fleet := range r.Fleets {
		for _, peer := range fleet {
			if works(peer) {
				twin, own, other = twin || peer.Name == h.Name, own || peer.System == h.System, other || peer.System != h.System
			}
		}
	}
	return twin || other && !own
}

// CodeOneSystem marks what Excuse has made a warning.
const CodeOneSystem = "one-system"

// Excuse turns the errors of a host that Excused holds for into warnings.
func Excuse(found []Finding) []Finding {
	for i := range found {
		found[i].Hint = "This may only mean that the repo is not written for that system. Give --os or --facts-dir to settle it."
		found[i].Chain, found[i].Detail.Chain = nil, nil
		if found[i].Code != "cycle" {
			found[i].Notes, found[i].Detail = nil, &diag.Error{}
		}
		found[i].Severity, found[i].Code = Warning, CodeOneSystem
	}
	return found
}

// Roster finds the hosts. Made-up ones cover the node definitions of all the trees.
func (w *Workspace) Roster(ctx context.Context, s Selection, trees ...*Tree) (r Roster, err error) {
	var hosts []*Host
	switch {
	case s.System != "" && s.FactsDir+s.FactsFile != "":
		err = fmt.Errorf("--os %s is for made-up hosts, so it does not go with facts", s.System)
	case s.FactsDir+s.FactsFile != "":
		hosts, err = loadHosts(s)
		r.Fleets = [][]*Host{hosts}
	default:
		r, err = w.makeUp(s, trees)
	}
	if err != nil {
		return r, err
	}
	for _, h := range r.Hosts() {
		if h.System == "" {
			h.Trusted = h.Facts.SavedTrusted(h.Name)
		}
		if h.Node, err = run.Classify(ctx, w.Config.ExternalNodes, h.Name); err != nil {
			return r, err
		}
	}
	return r, nil
}

func loadHosts(s Selection) (hosts []*Host, err error) {
	if s.FactsDir != "" {
		if hosts, err = loadFolder(s.FactsDir); err != nil {
			return nil, err
		}
	}
	if s.FactsFile != "" {
		h := &Host{Name: s.Node}
		if h.Facts, err = facts.Load(s.FactsFile); err != nil {
			return nil, err
		}
		if h.Name == "" {
			h.Name = h.Facts.Certname()
		}
		if h.Name == "" {
			return nil, fmt.Errorf("%s does not name its host: give --node", s.FactsFile)
		}
		hosts = append([]*Host{h}, slices.DeleteFunc(hosts, func(other *Host) bool { return other.Name == h.Name })...)
	}
	return hosts, nil
}

func loadFolder(dir string) (hosts []*Host, err error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, syscall.ENOTDIR) {
		return nil, fmt.Errorf("%s is not a folder: unpack an export of PuppetDB's first, or give one host's file as --facts", dir)
	}
	if err != nil {
		return nil, fmt.Errorf("read the facts: %w", err)
	}
	files := map[string]string{}
	for _, entry := range entries {
		file := entry.Name()
		if !IsData(file) || strings.HasPrefix(file, ".") || file == "export-metadata.json" {
			continue
		}
		h := &Host{Name: strings.ToLower(strings.TrimSuffix(file, filepath.Ext(file)))}
		if other := files[h.Name]; other != "" {
			return nil, fmt.Errorf("%s and %s in %s are both the facts of %s", other, file, dir, h.Name)
		}
		if h.Facts, err = facts.Load(filepath.Join(dir, file)); err != nil {
			return nil, err
		}
		hosts, files[h.Name] = append(hosts, h), file
	}
	// PuppetDB's export unpacks as puppetdb-bak/facts.
	for _, inner := range []string{"facts", "puppetdb-bak/facts"} {
		if len(hosts) == 0 && exists(dir, inner) {
			return loadFolder(filepath.Join(dir, inner))
		}
	}
	if len(hosts) == 0 {
		return nil, fmt.Errorf("%s holds no CERTNAME.json; 'pullet fleet --save-facts %[1]s' on a host fills it", dir)
	}
	return hosts, nil
}

func (w *Workspace) makeUp(s Selection, trees []*Tree) (r Roster, err error) {
	systems := []string{"Debian", "RedHat"}
	if s.System != "" {
		systems = slices.DeleteFunc(systems, func(name string) bool { return !strings.EqualFold(name, s.System) })
		if len(systems) == 0 {
			return r, fmt.Errorf("--os is %q, not debian or redhat", s.System)
		}
	}
	var names []string
	if s.Node != "" {
		names = append(names, s.Node)
	}
	for _, t := range trees {
		nodes, _ := t.Env.Nodes() // a manifest that does not parse fails each compile
		found, unmatched := nodeNames(nodes)
		for _, name := range found {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
		r.Unmatched = nil
		for _, node := range unmatched {
			problem := diag.Errorf(node.At, "No host name could be made up that reaches this node definition, so it is not compiled")
			problem.Hint = "An earlier definition may match every name that it does. If not, give --facts-dir."
			r.Unmatched = append(r.Unmatched, t.Paths().Findings(Warning, "node-unreached", problem)...)
		}
	}
	if len(names) == 0 {
		names = []string{defaultHost}
	}
	hosts := cast(names, extensionsOf(trees))
	r.Unmatched = append(r.Unmatched, needsCertificates(trees[len(trees)-1], hosts)...)
	for _, system := range systems {
		fleet := make([]*Host, len(hosts))
		for i, h := range hosts {
			fleet[i] = &Host{Name: h.name, System: system, Facts: facts.Fixed(MadeUpFacts(h.name, system, i, w.Config.IncludeLegacyFacts))}
			if h.extensions != nil {
				fleet[i].Trusted = identity.Trusted(h.name, identity.Remote, h.extensions)
			}
		}
		r.Fleets = append(r.Fleets, fleet)
	}
	return r, nil
}

//go:embed systems/*.json
var systemFiles embed.FS

// MadeUpFacts gives the facts of the nth host of a Debian or RedHat fleet, with an address and host keys of its own.
func MadeUpFacts(name, system string, n int, legacy bool) *pcore.Hash {
	quoted := func(text string) string { return string(pcore.AppendJSONString(nil, text)) }
	hostname, domain, _ := strings.Cut(name, ".")
	template, _ := systemFiles.ReadFile("systems/" + strings.ToLower(system) + ".json")
	v, err := pcore.ParseJSON([]byte(strings.NewReplacer(
		`"@fqdn@"`, quoted(name), `"@hostname@"`, quoted(hostname), `"@domain@"`, quoted(domain),
		"@address@", fmt.Sprintf("10.0.%d.%d", n/200%256, n%200+10),
	).Replace(string(template))))
	if err != nil {
		panic("no facts are built in for " + system)
	}
	all := pcore.NewHash(0)
	for key, value := range v.(*pcore.Hash).All() {
		if legacy || !facts.IsLegacy(pcore.ToString(key)) {
			all.Set(key, value)
		}
	}
	keys := pcore.NewHash(3)
	for _, kind := range [][2]string{{"ecdsa", "ecdsa-sha2-nistp256"}, {"ed25519", "ssh-ed25519"}, {"rsa", "ssh-rsa"}} {
		sum := sha256.Sum256([]byte(name + kind[1]))
		blob := append(binary.BigEndian.AppendUint32(nil, uint32(len(kind[1]))), kind[1]...)
		key := pcore.String(base64.StdEncoding.EncodeToString(append(binary.BigEndian.AppendUint32(blob, sha256.Size), sum[:]...)))
		keys.Set(pcore.String(kind[0]), pcore.HashOf(pcore.String("key"), key, pcore.String("type"), pcore.String(kind[1])))
		if legacy {
			all.Set(pcore.String("ssh"+kind[0]+"key"), key)
		}
	}
	all.Set(pcore.String("ssh"), keys)
	return all
}
