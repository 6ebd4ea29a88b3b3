package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"example.com/pullet/internal/sys/atomicfile"
	"example.com/pullet/secrets"
)

func init() { register(newEyaml) }

type eyamlFlags struct {
	private, public string
	text, file      string
	password        bool
}

func newEyaml(a *app) *cobra.Command {
	var f eyamlFlags
	cmd := &cobra.Command{Use: "eyaml", Short: "Make keys and encrypted values for Hiera", GroupID: groupPuppet}
	cmd.PersistentFlags().StringVar(&f.private, "pkcs7-private-key", secrets.EyamlPrivateKey, "the private key's `FILE`")
	cmd.PersistentFlags().StringVar(&f.public, "pkcs7-public-key", secrets.EyamlPublicKey, "the public key's `FILE`")
	createkeys := &cobra.Command{
		Use: "createkeys", Short: "Make a key pair", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return a.createKeys(f) },
	}
	encrypt := &cobra.Command{Use: "encrypt", Short: "Encrypt a value, from a flag or standard input", Args: cobra.NoArgs}
	label := encrypt.Flags().StringP("label", "l", "", "print it as the value of this Hiera `KEY`")
	output := encrypt.Flags().StringP("output", "o", "string", "print it as a string, or as a block of YAML")
	encrypt.Flags().BoolVarP(&f.password, "password", "p", false, "ask for it, without echo")
	encrypt.RunE = func(*cobra.Command, []string) error { return a.encrypt(f, *label, *output) }
	decrypt := &cobra.Command{
		Use: "decrypt", Short: "Print a value or a file with its tokens decrypted", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return a.decrypt(f) },
	}
	for _, sub := range []*cobra.Command{encrypt, decrypt} {
		sub.Flags().StringVarP(&f.text, "string", "s", "", "take this `TEXT`")
		sub.Flags().StringVarP(&f.file, "file", "f", "", "take this `FILE`")
		sub.Flags().Bool("stdin", false, "take standard input, which is the default")
		sub.MarkFlagsMutuallyExclusive("string", "file", "stdin")
	}
	cmd.AddCommand(createkeys, encrypt, decrypt)
	return cmd
}

func (a *app) createKeys(f eyamlFlags) error {
	for _, path := range []string{f.private, f.public} {
		if _, err := os.Lstat(path); err == nil {
			return fmt.Errorf("%s exists, and what it protects would be lost: move it away first", path)
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
	}
	private, public, err := secrets.EyamlKeys()
	if err != nil {
		return err
	}
	if err := errors.Join(atomicfile.Write(f.private, private, 0o600), atomicfile.Write(f.public, public, 0o644)); err != nil {
		return err
	}
	a.printf("Wrote %s, to commit, and\n%s, to put on the hosts and keep out of git.\n", f.public, f.private)
	return nil
}

func (a *app) eyamlInput(f eyamlFlags) ([]byte, error) {
	const limit = 16 << 20
	input := os.Stdin
	switch {
	case a.flags.Changed("string"):
		return []byte(f.text), nil
	case f.password:
		_, _ = fmt.Fprint(a.stderr, "Enter password: ")
		defer fmt.Fprintln(a.stderr)
		return term.ReadPassword(int(os.Stdin.Fd()))
	case f.file != "":
		var err error
		if input, err = os.Open(f.file); err != nil {
			return nil, err
		}
		defer input.Close()
	}
	data, err := io.ReadAll(io.LimitReader(input, limit+1))
	if len(data) > limit {
		return nil, fmt.Errorf("the input is larger than %d MiB", limit>>20)
	}
	return data, err
}

func (a *app) encrypt(f eyamlFlags, label, output string) error {
	if output != "string" && output != "block" {
		return fmt.Errorf("--output is %q, not string or block", output)
	}
	key, err := os.ReadFile(f.public)
	if err != nil {
		return fmt.Errorf("read the public key (--pkcs7-public-key): %w", err)
	}
	plain, err := a.eyamlInput(f)
	if err != nil {
		return err
	}
	token, err := secrets.EyamlEncrypt(plain, key)
	if err != nil {
		return err
	}
	if label != "" {
		a.printf("%s: ", label)
	}
	if output == "string" {
		a.printf("%s\n", token)
		return nil
	}
	a.printf(">\n")
	for ; token != ""; token = token[min(60, len(token)):] {
		a.printf("  %.60s\n", token)
	}
	return nil
}

func (a *app) decrypt(f eyamlFlags) error {
	key, err := os.ReadFile(f.private)
	if err != nil {
		return fmt.Errorf("read the private key (--pkcs7-private-key): %w", err)
	}
	input, err := a.eyamlInput(f)
	if err != nil {
		return err
	}
	plain, err := secrets.EyamlDecrypt(string(input), key)
	if err != nil {
		return err
	}
	if isTerminal(a.stdout) && !strings.HasSuffix(plain, "\n") {
		plain += "\n"
	}
	a.printf("%s", plain)
	return nil
}
