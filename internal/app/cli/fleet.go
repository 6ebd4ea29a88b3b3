package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/pullet/daemon"
	"example.com/pullet/internal/app/api"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/sys/atomicfile"
	"example.com/pullet/mesh"
)

func init() { register(newFleet) }

type fleetOptions struct {
	failing, watch bool
	json           *bool
	factsDir       string
}

func newFleet(a *app) *cobra.Command {
	var o fleetOptions
	cmd := &cobra.Command{
		Use:   "fleet",
		Short: "Say how every host stands",
		Long: `List the hosts by commit and state, with errors, pauses, pins, and who is
waiting for whom. A host that is out of reach, or overdue for a run, is silent,
whatever it last said. It works from any host, and exits 0 whenever it can
tell, which a cold host cannot; with --json, "mesh.warm" says that instead.
--save-facts exits 1 if a host gave no facts.`,
		GroupID: groupFleet,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.withClient(func(client *daemon.Client) error {
				if o.factsDir != "" {
					return a.saveFacts(cmd.Context(), client, o.factsDir)
				}
				return a.followFleet(cmd.Context(), client, o)
			})
		},
	}
	o.json = jsonFlag(cmd)
	cmd.Flags().BoolVar(&o.failing, "failing", false, "list only the hosts that are not ok")
	cmd.Flags().BoolVar(&o.watch, "watch", false, "follow changes until interrupted; with --json, a line for each")
	cmd.Flags().StringVar(&o.factsDir, "save-facts", "", "ask each host for its facts, and write `DIR`/CERTNAME.json")
	for _, other := range []string{"failing", "watch", "json"} {
		cmd.MarkFlagsMutuallyExclusive("save-facts", other)
	}
	settingFlags(cmd, "state_dir")
	cmd.AddCommand(newFleetChanges(a), newFleetRun(a))
	cmd.AddCommand(newFleetHolds(a)...)
	return cmd
}

// withClient makes several requests of this host, joining the mesh at most once.
func (a *app) withClient(use func(*daemon.Client) error) error {
	client, err := a.client(a.log())
	if err != nil {
		return err
	}
	defer client.Close()
	return use(client)
}

func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

func (a *app) followFleet(ctx context.Context, client *daemon.Client, o fleetOptions) error {
	var shown []byte
	for {
		s, err := api.Fleet.Call(ctx, client, api.None{})
		if o.watch && ctx.Err() != nil {
			return nil
		} else if err != nil {
			return err
		}
		heading := a.fleetHeading(s.Hosts)
		if o.failing {
			s.Hosts = slices.DeleteFunc(s.Hosts, func(h mesh.Host) bool { return h.State == mesh.OK })
		}
		hosts, err := json.Marshal(s.Hosts)
		switch live := o.watch && !*o.json && isTerminal(a.stdout); {
		case err != nil, bytes.Equal(hosts, shown) && !live:
		case *o.json && o.watch:
			err = json.NewEncoder(a.stdout).Encode(s)
		case *o.json:
			err = a.printJSON(s)
		case live:
			a.printf("\x1b[H\x1b[J")
			a.printFleet(heading, s)
		case o.watch:
			a.printFleet(time.Now().Format(time.TimeOnly)+" "+heading, s)
			a.printf("\n")
		default:
			a.printFleet(heading, s)
			if s.Mesh != nil && !s.Mesh.Warm {
				err = exit(1)
			}
		}
		shown = hosts
		if err != nil || !o.watch || !pause(ctx, time.Second) {
			return err
		}
	}
}

func stateOrder() []string {
	return []string{mesh.OK, mesh.Failed, mesh.Stale, mesh.Paused, mesh.Silent}
}

func (a *app) fleetHeading(hosts []mesh.Host) string {
	counts, states := map[string]int{}, stateOrder()
	for _, h := range hosts {
		counts[h.State]++
		if !slices.Contains(states, h.State) {
			states = append(states, h.State) // from a newer release
		}
	}
	var parts []string
	for _, state := range states {
		if counts[state] > 0 {
			parts = append(parts, fmt.Sprint(counts[state], " ", a.style(a.stdout).State(state)))
		}
	}
	return strings.TrimSuffix(count(len(hosts), "host")+": "+strings.Join(parts, ", "), ": ")
}

// hostGroup is the hosts of which there is the same to say.
type hostGroup struct {
	section, state, note string
	names                []string
}

func groupHosts(hosts []mesh.Host) (groups []*hostGroup) {
	index, size := map[[3]string]*hostGroup{}, map[string]int{}
	for _, h := range hosts {
		key := [3]string{hostSection(h), h.State, hostNote(h)}
		if index[key] == nil {
			index[key] = &hostGroup{section: key[0], state: key[1], note: key[2]}
			groups = append(groups, index[key])
		}
		index[key].names = append(index[key].names, h.Name)
		if h.State != mesh.Silent {
			size[key[0]]++
		}
	}
	slices.SortStableFunc(groups, func(a, b *hostGroup) int {
		return cmp.Or(size[b.section]-size[a.section], cmp.Compare(a.section, b.section),
			slices.Index(stateOrder(), a.state)-slices.Index(stateOrder(), b.state))
	})
	return groups
}

func hostSection(h mesh.Host) string {
	if h.State == mesh.Silent {
		return "not heard from"
	}
	text := h.Branch + " at " + shortRelease(cmp.Or(h.AppliedRelease, h.AppliedCommit))
	if h.AppliedCommit == "" {
		text = strings.TrimPrefix(h.Branch+", nothing applied", ", ")
	}
	if wanted := otherRelease(h.WantedCommit, h.WantedRelease, h.AppliedCommit, h.AppliedRelease); wanted != "" {
		text += ", wanting " + wanted
	}
	return text
}

func hostNote(h mesh.Host) string {
	var notes []string
	note := func(when bool, text string) {
		if when {
			notes = append(notes, text)
		}
	}
	if h.State == mesh.Silent {
		note(true, h.Silence)
		note(h.LastState != "" && h.AppliedCommit != "", fmt.Sprintf("was %s at %s", h.LastState, shortCommit(h.AppliedCommit)))
		note(h.LastState != "" && h.AppliedCommit == "", "was "+h.LastState)
		note(h.Timer, "last ran "+ago(h.Reported))
		return strings.Join(notes, "; ")
	}
	switch {
	case h.Hold != nil && !h.Hold.Until.IsZero():
		note(true, fmt.Sprintf("waiting for %s to soak: %s to go", h.Hold.Wave, roughly(time.Until(h.Hold.Until))))
	case h.Hold != nil:
		note(true, h.Hold.Reason)
	case h.Held:
		note(true, "free to go, at its next run")
	default:
		note(h.Error != "", h.Error)
	}
	note(h.Pause != "", "paused "+h.Pause)
	note(h.Pin != "", fmt.Sprintf("pinned to %.40s", h.Pin))
	note(h.Noop && h.State == mesh.OK, "noop is set")
	note(h.Flapping, "its exports change on every run")
	return strings.Join(notes, "\n")
}

func (a *app) printFleet(heading string, s daemon.Survey) {
	const indent, mostHealthy = 16, 12
	style, section := a.style(a.stdout), ""
	a.printf("%s\n", heading)
	for _, g := range groupHosts(s.Hosts) {
		if g.section != section {
			section = g.section
			a.printf("\n%s\n", style.Bold(section))
		}
		names := strings.Join(g.names, " ")
		if more := len(g.names) - mostHealthy; more > 1 && isTerminal(a.stdout) && (g.state == mesh.OK || more > 3*mostHealthy) {
			names = fmt.Sprintf("%s and %d more", strings.Join(g.names[:mostHealthy], " "), more)
		}
		a.printf("  %s%*d  %s\n", style.State(g.state), indent-4-len(g.state), len(g.names), a.wrap(names, indent))
		if g.note != "" {
			a.printf("%*s%s\n", indent, "", style.Dim(a.wrap(g.note, indent)))
		}
	}
	a.printProblems(s)
}

func (a *app) printProblems(s daemon.Survey) {
	const label = "Note: "
	if len(s.Problems) > 0 {
		a.printf("\n")
	}
	for _, problem := range s.Problems {
		a.printf("%s%s\n", a.style(a.stdout).Yellow(label), a.wrap(problem, len(label)))
	}
}

func (a *app) saveFacts(ctx context.Context, client *daemon.Client, dir string) error {
	const atOnce = 16
	s, err := api.Fleet.Call(ctx, client, api.None{})
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	var names, failures []string
	for _, h := range s.Hosts {
		names = append(names, h.Name)
	}
	saved := 0
	for batch := range slices.Chunk(names, atOnce) {
		a.progress("Asking for facts", saved+len(failures), len(names), batch[0])
		answers, err := api.PeerFacts.Call(ctx, client, batch)
		if err != nil {
			return err
		}
		for _, answer := range answers {
			var text bytes.Buffer
			if answer.Error != "" || json.Indent(&text, answer.Facts, "", "  ") != nil {
				failures = append(failures, fmt.Sprintf("No facts from %s: %s", answer.Name, answer.Error))
				continue
			}
			// The mesh admits no name with a slash or a leading dot.
			if err := atomicfile.Write(filepath.Join(dir, answer.Name+".json"), append(text.Bytes(), '\n'), 0o600); err != nil {
				return err
			}
			saved++
		}
	}
	a.progress("", 0, 0, "")
	for _, text := range slices.Concat(failures, s.Problems) {
		a.log().Printf(diag.Warning, "%s", text)
	}
	a.printf("Saved the facts of %d of %s in %s\n", saved, count(len(names), "host"), dir)
	if saved == 0 || failures != nil || s.Mesh != nil && !s.Mesh.Warm {
		return exit(1)
	}
	return nil
}
