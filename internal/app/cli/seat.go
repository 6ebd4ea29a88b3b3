package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
	"golang.org/x/term"

	"example.com/pullet/daemon"
	"example.com/pullet/internal/app/api"
	"example.com/pullet/internal/app/seat"
	"example.com/pullet/internal/diag"
	"example.com/pullet/mesh"
)

// exitPartial ends a command whose answer or order left out some hosts.
const exitPartial = exit(2)

func operatorKeyFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("operator-key", "", "an operator's SSH private key `FILE`, or the public key of one in ssh-agent")
}

// seatFlags are those of every command that asks other hosts.
type seatFlags struct {
	keyFile *string
	seat    seat.Seat
}

func bindSeat(cmd *cobra.Command) *seatFlags {
	f := &seatFlags{keyFile: operatorKeyFlag(cmd)}
	cmd.Flags().DurationVar(&f.seat.Patience, "timeout", seat.DefaultPatience, "how long another host has to answer")
	return f
}

// withSeat lets use reach the fleet through this host, which joins the mesh at most once.
func (a *app) withSeat(f *seatFlags, use func(*seat.Seat) error) error {
	if f.seat.Patience <= 0 {
		return errors.New("--timeout must be above zero")
	}
	return a.withClient(func(client *daemon.Client) error {
		s := f.seat
		s.Host = client
		if client.Running() {
			s.Host = daemonOnly{client}
		}
		s.User = operator()
		s.Key = sync.OnceValues(func() (ssh.Signer, error) {
			key, err := a.loadOperatorKey(a.operatorKeyFile(client, *f.keyFile))
			if *f.keyFile == "" && errors.Is(err, fs.ErrNotExist) {
				return nil, errors.New("that needs an operator's key, and this host has none. Give --operator-key FILE, or set mesh.operator_key_file")
			}
			return key, err
		})
		return use(&s)
	})
}

// daemonOnly never stands in for a daemon that has stopped: it would hold the mesh's port when the daemon came back.
type daemonOnly struct{ client *daemon.Client }

func (d daemonOnly) Call(ctx context.Context, route string, in, out any) error {
	if !d.client.Running() {
		return errors.New("this host's daemon is not running")
	}
	return d.client.Call(ctx, route, in, out)
}

// hostFlags let a command about this host ask another.
type hostFlags struct {
	*seatFlags
	name string
}

func bindHost(cmd *cobra.Command) *hostFlags {
	f := &hostFlags{seatFlags: bindSeat(cmd)}
	cmd.Flags().StringVar(&f.name, "host", "", "ask the host with this `CERTNAME`, through the mesh")
	return f
}

// askHost makes one request of this host, or of the one that --host names.
func askHost[In, Out any](ctx context.Context, a *app, f *hostFlags, route api.Route[In, Out], in In) (out Out, err error) {
	if f.name == "" {
		return route.Call(ctx, a, in)
	}
	err = a.withSeat(f.seatFlags, func(s *seat.Seat) error {
		out, err = route.Call(ctx, s.On(f.name), in)
		return err
	})
	return out, err
}

// operatorKeyFile gives the flag's file, else the config's, else the one that 'pullet mesh init' wrote.
func (a *app) operatorKeyFile(client *daemon.Client, flag string) string {
	var configured string
	if c, err := a.config(); err == nil { // the client has loaded it before
		configured = c.Mesh.OperatorKeyFile
	}
	return cmp.Or(flag, configured, client.MeshConfig().OperatorKeyFile())
}

func (a *app) signOrder(order mesh.Order, keyFile string) ([]byte, error) {
	key, err := a.loadOperatorKey(keyFile)
	if err != nil {
		return nil, err
	}
	return order.Sign(key)
}

// loadOperatorKey reads a private key, or finds in ssh-agent the one whose public half the file holds.
func (a *app) loadOperatorKey(keyFile string) (ssh.Signer, error) {
	data, err := os.ReadFile(keyFile)
	if err != nil {
		return nil, fmt.Errorf("read the operator's key: %w", err)
	}
	if public, _, _, _, err := ssh.ParseAuthorizedKey(data); err == nil {
		return keyInAgent(public, keyFile)
	}
	key, err := ssh.ParsePrivateKey(data)
	_, locked := errors.AsType[*ssh.PassphraseMissingError](err)
	if locked && isTerminal(os.Stdin) {
		key, err = a.unlockKey(data, keyFile)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is not a usable SSH key: %w", keyFile, err)
	}
	return key, nil
}

func (a *app) unlockKey(data []byte, keyFile string) (ssh.Signer, error) {
	_, _ = fmt.Fprintf(a.stderr, "Passphrase for %s: ", keyFile)
	passphrase, err := term.ReadPassword(int(os.Stdin.Fd()))
	_, _ = fmt.Fprintln(a.stderr)
	if err != nil {
		return nil, err
	}
	return ssh.ParsePrivateKeyWithPassphrase(data, passphrase)
}

// keyInAgent gives a signer whose connection to the agent lasts as long as the command.
func keyInAgent(public ssh.PublicKey, keyFile string) (ssh.Signer, error) {
	conn, err := net.Dial("unix", os.Getenv("SSH_AUTH_SOCK"))
	if err != nil {
		return nil, fmt.Errorf("%s is a public key, and no ssh-agent answers at $SSH_AUTH_SOCK to sign with it", keyFile)
	}
	keys, err := agent.NewClient(conn).Signers()
	if err != nil {
		_ = conn.Close()
		return nil, fmt.Errorf("ask ssh-agent: %w", err)
	}
	for _, key := range keys {
		if bytes.Equal(key.PublicKey().Marshal(), public.Marshal()) {
			return key, nil
		}
	}
	_ = conn.Close()
	return nil, fmt.Errorf("ssh-agent does not hold the key in %s", keyFile)
}

// warnUnanswered names, on standard error, every host that an answer lacks.
func (a *app) warnUnanswered(coverage api.Coverage) {
	var reasons []string
	hosts := map[string][]string{}
	for _, host := range coverage.Unanswered {
		reason := host.Reason
		if host.Published {
			reason += "; what it last published is used"
		}
		if hosts[reason] == nil {
			reasons = append(reasons, reason)
		}
		hosts[reason] = append(hosts[reason], host.Name)
	}
	for _, reason := range reasons {
		names := hosts[reason]
		a.log().Printf(diag.Warning, "%d of %s did not answer: %s (%s)", len(names), count(coverage.Hosts, "host"), strings.Join(names, " "), reason)
	}
}

// choiceFlags gives cmd the flags that pick hosts.
func choiceFlags(cmd *cobra.Command) *seat.Choice {
	choice := &seat.Choice{}
	cmd.Flags().StringSliceVar(&choice.Globs, "hosts", nil, "the hosts whose certnames match this `GLOB`, or any of several")
	cmd.Flags().StringVar(&choice.Where, "where", "", "the hosts that meet this PQL `CONDITION` on the inventory")
	return choice
}

// choose gives the hosts that the flags pick, and says whether some could not be judged.
func (a *app) choose(ctx context.Context, s *seat.Seat, choice seat.Choice) (hosts []mesh.Host, undecided []mesh.Unanswered, err error) {
	// An empty variable in a script must not come to mean every host.
	emptyWhere := a.flags.Changed("where") && strings.TrimSpace(choice.Where) == ""
	emptyHosts := a.flags.Changed("hosts") && len(choice.Globs) == 0
	if emptyWhere || emptyHosts {
		return nil, nil, errors.New("--hosts and --where cannot be empty; --hosts '*' means every host")
	}
	hosts, undecided, err = s.Choose(ctx, choice)
	if err != nil {
		return nil, nil, err
	}
	for _, host := range undecided {
		a.log().Printf(diag.Warning, "%s is left out, because --where cannot be judged without its answer: %s", host.Name, host.Reason)
	}
	if len(hosts) == 0 {
		return nil, nil, errors.New("no host matches; 'pullet fleet' lists them")
	}
	return hosts, undecided, nil
}
