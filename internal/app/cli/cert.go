package cli

import (
	"cmp"
	"crypto"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"example.com/pullet/internal/app/run"
	"example.com/pullet/internal/config"
	"example.com/pullet/internal/identity"
	"example.com/pullet/internal/identity/ca"
	"example.com/pullet/internal/puppet/settings"
	"example.com/pullet/internal/sys/atomicfile"
	"example.com/pullet/internal/sys/strictyaml"
)

func init() { register(newCert) }

func newCert(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "cert",
		Short: "Issue hosts' certificates, with no CA server",
		Long: `A certificate gives a host its $trusted, and proves its name to the mesh. The CA is
only a folder: a new one from 'pullet cert init', or Puppet Server's cadir.`,
		GroupID: groupFleet,
	}
	cmd.AddCommand(newCertInit(a), newCertRequest(a), newCertSign(a), newCertRevoke(a), newCertShow(a))
	return cmd
}

func caDirFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("ca-dir", "ca", "the CA's `DIR`, such as /etc/puppet/puppetserver/ca")
}

func outFlag(cmd *cobra.Command) *string {
	return cmd.Flags().StringP("out", "o", "", "write it to `FILE`, not to standard output")
}

func (a *app) writeOut(path string, data []byte) error {
	if path == "" {
		_, err := a.stdout.Write(data)
		return err
	}
	return atomicfile.Write(path, data, 0o644)
}

// remark is for a command whose standard output is data.
func (a *app) remark(format string, args ...any) { _, _ = fmt.Fprintf(a.stderr, format, args...) }

func newCertInit(a *app) *cobra.Command {
	cmd := &cobra.Command{Use: "init", Short: "Make a new CA in a folder", Args: cobra.NoArgs}
	dir := caDirFlag(cmd)
	name := cmd.Flags().String("name", "pullet CA", "the CA's common `NAME`")
	cmd.RunE = func(*cobra.Command, []string) error {
		if err := ca.Init(*dir, *name, time.Now()); err != nil {
			return err
		}
		a.printf("Made a CA in %s.\n\n", *dir)
		a.printf("Keep %s secret, and out of the control repo.\n", filepath.Join(*dir, ca.KeyFile))
		a.printf("Commit copies of %s and %s, and name them in pullet.yaml:\n", ca.BundleFile, ca.RevocationsFile)
		a.printf("    mesh: { ca: certs/ca.pem, crl: certs/crl.pem }\n")
		return nil
	}
	return cmd
}

func newCertRequest(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "request",
		Short: "Ask for this host's certificate",
		Long: `Print a request for this host's certificate, making its key if there is none. The
extensions come from csr_attributes.yaml: beside the config, or else the agent's.`,
		Args: cobra.NoArgs,
	}
	settingFlags(cmd, "certname")
	keyFile := cmd.Flags().String("key-file", "", "the key's `FILE` (default: identity.key_file, or host.key beside the config)")
	attributesFile := cmd.Flags().String("csr-attributes", "", "read the extensions from this `FILE`")
	out := outFlag(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		c, err := a.config()
		if err != nil {
			return err
		}
		home := filepath.Dir(cmp.Or(c.Path, config.DefaultPath))
		attributes, err := a.readAttributes(*attributesFile, home)
		if err != nil {
			return err
		}
		names, err := run.OIDNames(c, ".")
		if err != nil {
			return err
		}
		key, err := a.hostKey(cmp.Or(*keyFile, c.Identity.KeyFile, filepath.Join(home, "host.key")))
		if err != nil {
			return err
		}
		request, err := ca.NewRequest(run.NewHost(c, nil, nil).Certname, key, attributes, names)
		if err != nil {
			return err
		}
		return a.writeOut(*out, request)
	}
	return cmd
}

// readAttributes reads the file that was named, or else the first of the usual ones that is there.
func (a *app) readAttributes(named, home string) (ca.Attributes, error) {
	const usual = "csr_attributes.yaml"
	paths := []string{named}
	if named == "" {
		paths = []string{filepath.Join(home, usual), filepath.Join(settings.Packaged().Confdir, usual), filepath.Join(settings.Debian().Confdir, usual)}
	}
	for _, path := range paths {
		data, err := identity.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) && named == "" {
			continue
		}
		if err != nil {
			return ca.Attributes{}, err
		}
		a.remark("Read %s.\n", path)
		return ca.ParseAttributes(path, data)
	}
	a.remark("There is no %s, so the request has no extensions.\n", paths[0])
	return ca.Attributes{}, nil
}

// hostKey never replaces a key: a renewal is a request with the same one.
func (a *app) hostKey(path string) (crypto.Signer, error) {
	key, err := identity.ReadKey(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return key, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	key, err = ca.NewKey(path)
	if err == nil {
		a.remark("Made the key %s.\n", path)
	}
	return key, err
}

func newCertSign(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sign REQUEST",
		Short: "Show a request and, if you agree, sign it",
		Args:  cobra.ExactArgs(1),
	}
	var terms ca.Terms
	dir, out := caDirFlag(cmd), outFlag(cmd)
	lifetime := cmd.Flags().String("ttl", "1825d", "the certificate is valid for this `TIME`")
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask")
	cmd.Flags().BoolVar(&terms.AltNames, "allow-alt-names", false, "let it have further DNS names")
	cmd.Flags().BoolVar(&terms.Authorization, "allow-authorization-extensions", false, "let it have extensions that give rights on a Puppet Server")
	cmd.RunE = func(_ *cobra.Command, args []string) (err error) {
		terms.Lifetime, err = strictyaml.ParseDuration(*lifetime)
		if err != nil || terms.Lifetime == 0 {
			return fmt.Errorf("--ttl is %q, not a length of time such as 90d", *lifetime)
		}
		certificate, err := a.sign(*dir, args[0], terms, *yes)
		if err != nil {
			return err
		}
		return a.writeOut(*out, certificate)
	}
	return cmd
}

func (a *app) sign(dir, file string, terms ca.Terms, yes bool) ([]byte, error) {
	data, err := identity.ReadFile(file)
	if err != nil {
		return nil, err
	}
	request, err := ca.ParseRequest(file, data)
	if err != nil {
		return nil, err
	}
	names, err := a.oidNames()
	if err != nil {
		return nil, err
	}
	authority, err := ca.Open(dir)
	if err != nil {
		return nil, err
	}
	defer authority.Close()

	describeRequest(request, names).print(a.stderr)
	if err := authority.Review(request, terms, time.Now()); err != nil {
		return nil, err
	}
	if err := a.confirm(fmt.Sprintf("Sign it as %q?", authority.Name()), yes); err != nil {
		return nil, err
	}
	return authority.Sign(request, terms, time.Now())
}

// oidNames reads the site's OID mapping, from the config or from a checkout that is the working folder.
func (a *app) oidNames() (identity.Names, error) {
	c, err := a.config()
	if err != nil {
		return nil, err
	}
	return run.OIDNames(c, ".")
}

func newCertRevoke(a *app) *cobra.Command {
	cmd := &cobra.Command{Use: "revoke CERTNAME", Short: "Revoke every certificate of a name", Args: cobra.ExactArgs(1)}
	dir := caDirFlag(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		authority, err := ca.Open(*dir)
		if err != nil {
			return err
		}
		defer authority.Close()
		revoked, err := authority.Revoke(args[0], time.Now())
		if err != nil {
			return err
		}
		if revoked == 0 {
			a.printf("%s was already revoked.\n", args[0])
		} else {
			a.printf("Revoked %s of %s.\n", count(revoked, "certificate"), args[0])
		}
		a.printf("The mesh bars it once %s is committed as the file that mesh.crl names.\n", filepath.Join(*dir, ca.RevocationsFile))
		return nil
	}
	return cmd
}
