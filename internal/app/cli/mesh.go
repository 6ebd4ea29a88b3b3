package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/pullet/daemon"
	"example.com/pullet/internal/app/api"
	"example.com/pullet/mesh"
)

func init() { register(newMesh) }

func newMesh(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "mesh",
		Short:   "Found the mesh, and decide who belongs to it",
		GroupID: groupFleet,
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	for _, sub := range []*cobra.Command{newMeshInit(a), newMeshMembers(a), newMeshApprove(a), newMeshRetire(a), newMeshRotate(a)} {
		settingFlags(sub, "state_dir")
		cmd.AddCommand(sub)
	}
	return cmd
}

// say prints a paragraph.
func (a *app) say(format string, args ...any) {
	a.printf("%s\n", a.wrap(fmt.Sprintf(format, args...), 0))
}

func newMeshInit(a *app) *cobra.Command {
	var keep bool
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Found a mesh, on its first host",
		Long: `Write mesh.secret_file and an operator's key, and make this host warm: the one
that the others first sync with. Run it on one host only, and copy the secret
file to the rest.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.withClient(func(client *daemon.Client) error { return a.foundMesh(cmd.Context(), client, keep) })
		},
	}
	cmd.Flags().BoolVar(&keep, "keep-secret", false, "only make this host warm with what it holds, when no warm host is left")
	return cmd
}

func (a *app) foundMesh(ctx context.Context, client *daemon.Client, keep bool) error {
	c := client.MeshConfig()
	if keep {
		if err := mesh.DeclareWarm(c); err != nil {
			return err
		}
		a.say("%s is warm with what it holds, and warms each host that syncs with it.", c.Name)
		return nil
	}
	if err := mesh.Init(c); errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s holds a mesh's secret already, and is left as it is. Only the first host runs 'pullet mesh init'; to found another mesh, remove that file first", c.SecretFile)
	} else if err != nil {
		return err
	}
	a.printf("Founded a mesh on %s.\n", a.style(a.stdout).Bold(c.Name))
	a.field("secret", c.SecretFile+"\nCopy it to every other host, and name any running host in its mesh.join.")
	a.field("operator", c.OperatorKeyFile()+"\nIt signs orders, and requests for reports. Back it up; give it to no host.")
	if !client.Running() {
		return nil
	}
	if s, err := api.GetStatus.Call(ctx, client, api.None{}); err == nil && s.Mesh == nil {
		a.field("next", "The daemon started without a mesh: run 'systemctl reload pullet'.")
	}
	return nil
}

func newMeshMembers(a *app) *cobra.Command {
	var asJSON *bool
	cmd := &cobra.Command{
		Use:   "members",
		Short: "List the hosts, their keys, and any that wait for approval",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			s, err := api.Members.Call(cmd.Context(), a, api.None{})
			if err != nil {
				return err
			}
			if *asJSON {
				return a.printJSON(s)
			}
			a.printMembers(s)
			return nil
		},
	}
	asJSON = jsonFlag(cmd)
	return cmd
}

func (a *app) printMembers(s daemon.Survey) {
	rows := [][]string{{"NAME", "ADDRESS", "SEEN", "KEY"}}
	for _, m := range s.Members {
		// A key that needs a decision is shown whole, below.
		row := []string{m.Name, m.Address, "now", m.Key[:8] + "…"}
		if m.Timer {
			row[1], row[2] = "(no daemon)", ago(m.Reported)
		} else if !m.InReach {
			row[2] = "out of reach"
		}
		if m.Standing != "trusted" {
			row[3] += " " + m.Standing
		}
		if !m.CertifiedUntil.IsZero() {
			row[3] += " certified until " + m.CertifiedUntil.Format(time.DateOnly)
		}
		rows = append(rows, row)
	}
	a.table(rows)
	a.printf("\n")
	a.field("own key", s.Mesh.Key)
	for _, m := range s.Members {
		if m.Standing == "waiting" && s.Mesh.Warm {
			a.field("waiting", m.Name+" "+m.Key)
		}
		if m.CertificateProblem != "" {
			a.field("unproven", m.Name+" "+m.Key[:8]+"…: "+m.CertificateProblem)
		}
	}
	var dropped []string
	for _, reason := range slices.Sorted(maps.Keys(s.Mesh.Dropped)) {
		dropped = append(dropped, fmt.Sprint(s.Mesh.Dropped[reason], " ", strings.ReplaceAll(reason, "_", " ")))
	}
	a.field("dropped", strings.Join(dropped, ", "))
	a.printProblems(s)
}

// orderCommand makes a command that has an operator sign a request, and then calls done.
func (a *app) orderCommand(cmd *cobra.Command, request *mesh.Request, done func(context.Context, *daemon.Client, mesh.Order) error) *cobra.Command {
	keyFile := operatorKeyFlag(cmd)
	cmd.Long += `

It needs an operator's key: by default the one that 'pullet mesh init' left on
the first host, or any that pullet.yaml lists under mesh.operators.`
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		args = append(args, "", "")
		request.Host, request.Key = args[0], args[1]
		return a.withClient(func(client *daemon.Client) error {
			order, err := a.submitOrder(cmd.Context(), client, *request, *keyFile)
			if err != nil {
				return err
			}
			return done(cmd.Context(), client, order)
		})
	}
	return cmd
}

func (a *app) submitOrder(ctx context.Context, client *daemon.Client, request mesh.Request, keyFile string) (order mesh.Order, err error) {
	order, err = api.PrepareOrder.Call(ctx, client, request)
	if err != nil {
		return order, err
	}
	signed, err := a.signOrder(order, a.operatorKeyFile(client, keyFile))
	if keyFile == "" && errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("this host has no operator's key. Run this where 'pullet mesh init' was run, or give --operator-key FILE%s", repoAlternative(request, order))
	}
	if err != nil {
		return order, err
	}
	_, err = api.SubmitOrder.Call(ctx, client, signed)
	return order, err
}

func repoAlternative(request mesh.Request, order mesh.Order) string {
	const lead = ", or add this to pullet.yaml:\n    "
	switch request.Action {
	case mesh.Approve:
		return fmt.Sprintf("%smesh: { hosts: { %s: '%s' } }", lead, request.Host, order.Key)
	case mesh.Retire:
		return fmt.Sprintf("%smesh: { retired: [%s] }", lead, request.Host)
	}
	return ""
}

func newMeshApprove(a *app) *cobra.Command {
	return a.orderCommand(&cobra.Command{
		Use:   "approve CERTNAME [KEY]",
		Short: "Accept a reinstalled host's new key",
		Long: `Give a name to a new key. Until then the peers keep the old key's exports.
KEY is the "own key" that 'pullet mesh members' shows on that host; without it,
the one key that is waiting is taken on trust.`,
		Args: cobra.RangeArgs(1, 2),
	}, &mesh.Request{Action: mesh.Approve}, func(_ context.Context, _ *daemon.Client, order mesh.Order) error {
		a.say("Approved %s with the key %s.", order.Name, order.Key)
		return nil
	})
}

func newMeshRetire(a *app) *cobra.Command {
	request := &mesh.Request{Action: mesh.Retire}
	cmd := a.orderCommand(&cobra.Command{
		Use:   "retire CERTNAME",
		Short: "Remove a dead host for good",
		Long: `Remove a host's exports and status from every peer. Its name stays barred until
'pullet mesh approve'. It can still read the mesh until the secret is rotated.`,
		Args: cobra.ExactArgs(1),
	}, request, func(_ context.Context, _ *daemon.Client, order mesh.Order) error {
		a.say("Retired %s. Its exports leave each host at its next run.", order.Name)
		return nil
	})
	cmd.Flags().BoolVar(&request.Force, "force", false, "even if the host is running, or unknown")
	return cmd
}

func newMeshRotate(a *app) *cobra.Command {
	request := &mesh.Request{Action: mesh.RotateKey}
	var wait time.Duration
	cmd := a.orderCommand(&cobra.Command{
		Use:   "rotate-key",
		Short: "Replace the mesh's secret, with no outage",
		Long: `Seal a new secret to each trusted host. All accept it, then all use it, then all
drop the old one and their secret files hold the new. The hosts carry this on by
themselves; the command follows it, and exits 2 if it has not finished in time.
Run it again to follow further, or to include a host that has joined since.`,
		Args: cobra.NoArgs,
	}, request, func(ctx context.Context, client *daemon.Client, _ mesh.Order) error {
		return a.followRotation(ctx, client, wait)
	})
	cmd.Flags().BoolVar(&request.Force, "force", false, "do not wait for silent hosts; they will need the new secret file")
	cmd.Flags().DurationVar(&wait, "wait", time.Minute, "how long to follow it")
	return cmd
}

func (a *app) followRotation(ctx context.Context, client *daemon.Client, wait time.Duration) error {
	var r mesh.Rotation
	for deadline, step := time.Now().Add(wait), ""; ; step = r.Step {
		var err error
		r, err = api.Rotation.Call(ctx, client, api.None{})
		if err != nil {
			return err
		}
		if r.Done {
			break
		}
		what := r.Step + " the new secret"
		if r.Step == "drop" {
			what = "drop the old secret"
		}
		if r.Step != step {
			a.say("Waiting for every host to %s.", what)
		}
		if time.Now().After(deadline) || !pause(ctx, 250*time.Millisecond) {
			a.say("Still to %s: %s. The rotation goes on when they run; or retire them, or use --force.", what, strings.Join(r.Waiting, " "))
			return exit(2)
		}
	}
	a.say("The secret is replaced. Give new hosts %s as it is now.", client.MeshConfig().SecretFile)
	if len(r.Skipped) > 0 {
		a.say("These hosts are cut off until they have it too: %s", strings.Join(r.Skipped, " "))
	}
	return nil
}
