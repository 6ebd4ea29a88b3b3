package cli

import (
	"bytes"
	"crypto/sha256"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/pullet/internal/app/run"
	"example.com/pullet/internal/identity"
	"example.com/pullet/internal/identity/ca"
)

// CertificateView is what "cert show" and "cert sign" say of a certificate or a request.
type CertificateView struct {
	Version     int                  `json:"version"`
	Name        string               `json:"name"`
	AltNames    []string             `json:"alt_names,omitempty"`
	Issuer      string               `json:"issuer,omitempty"`
	Serial      string               `json:"serial,omitempty"`
	From        time.Time            `json:"from,omitzero"`
	Until       time.Time            `json:"until,omitzero"`
	Fingerprint string               `json:"fingerprint"` // SHA-256, as Puppet prints it
	Extensions  []identity.Extension `json:"extensions"`
	Problem     string               `json:"problem,omitempty"`
}

func newCertShow(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "show [FILE]",
		Short: "Show a certificate or a request; by default this host's certificate",
		Args:  cobra.MaximumNArgs(1),
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		view, err := a.describeCertificate(strings.Join(args, ""))
		if err != nil {
			return err
		}
		if *asJSON {
			return a.printJSON(view)
		}
		view.print(a.stdout)
		return nil
	}
	return cmd
}

func (a *app) describeCertificate(file string) (CertificateView, error) {
	c, err := a.config()
	if err != nil {
		return CertificateView{}, err
	}
	names, err := run.OIDNames(c, ".")
	if err != nil {
		return CertificateView{}, err
	}
	if file != "" {
		return describeFile(file, names)
	}

	if !c.Identity.Enabled() {
		return CertificateView{}, errors.New("this host has no certificate: set identity in its config, or name a file")
	}
	view, err := describeFile(c.Identity.CertFile, names)
	if err != nil {
		return view, err
	}
	id, problem := run.NewHost(c, nil, nil).Identity()
	if problem == nil {
		problem = id.Problem(time.Now())
	}
	if problem != nil {
		view.Problem = problem.Error()
	}
	return view, nil
}

func describeFile(file string, names identity.Names) (CertificateView, error) {
	data, err := identity.ReadFile(file)
	if err != nil {
		return CertificateView{}, err
	}
	if bytes.Contains(data, []byte("CERTIFICATE REQUEST-----")) {
		request, err := ca.ParseRequest(file, data)
		if err != nil {
			return CertificateView{}, err
		}
		return describeRequest(request, names), nil
	}
	chain, err := identity.ParseCertificates(file, data)
	if err != nil {
		return CertificateView{}, err
	}
	c := chain[0]
	view := CertificateView{
		Version: 1, Name: c.Subject.CommonName, AltNames: c.DNSNames, Issuer: c.Issuer.CommonName, Serial: fmt.Sprintf("%04X", c.SerialNumber),
		From: c.NotBefore, Until: c.NotAfter, Fingerprint: fingerprint(c.Raw), Extensions: identity.ExtensionsOf(c.Extensions, names),
	}
	if time.Now().After(c.NotAfter) {
		view.Problem = "it has expired"
	}
	return view, nil
}

func describeRequest(r *x509.CertificateRequest, names identity.Names) CertificateView {
	return CertificateView{
		Version: 1, Name: r.Subject.CommonName, AltNames: r.DNSNames,
		Fingerprint: fingerprint(r.Raw), Extensions: identity.ExtensionsOf(r.Extensions, names),
	}
}

func fingerprint(raw []byte) string {
	sum := sha256.Sum256(raw)
	return strings.ReplaceAll(fmt.Sprintf("% X", sum[:]), " ", ":")
}

// print quotes all that a requester chose, so that no value can pass for another line.
func (v CertificateView) print(w io.Writer) {
	line := func(label, format string, args ...any) {
		_, _ = fmt.Fprintf(w, "%-12s %s\n", label, fmt.Sprintf(format, args...))
	}
	line("name", "%q", v.Name)
	for _, name := range v.AltNames {
		line("alt name", "%q", name)
	}
	if v.Serial != "" {
		line("issuer", "%q, serial %s", v.Issuer, v.Serial)
		line("valid", "%s to %s", v.From.Format(time.DateOnly), v.Until.Format(time.DateOnly))
	}
	line("fingerprint", "%s", v.Fingerprint)
	for _, e := range v.Extensions {
		line("extension", "%s = %q", e.Name, e.Value)
	}
	if len(v.Extensions) == 0 {
		line("extension", "none")
	}
	if v.Problem != "" {
		line("problem", "%s", v.Problem)
	}
}
