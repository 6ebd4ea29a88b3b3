package authorizedkey_test

import (
	"os"
	"strconv"
	"testing"

	"example.com/pullet/applier"
	"example.com/pullet/applier/internal/applytest"
)

var me = strconv.Itoa(os.Geteuid())

func TestKeysChangeAmongForeignLines(t *testing.T) {
	const foreign = "rubbish\n" + `command="echo ssh-rsa x y" ssh-rsa AAAAf was ssh-rsa once` + "\n"
	path := applytest.Seed(t, foreign+"no-pty ssh-rsa AAAAold ann\r\n")
	applytest.Twice(t, applier.Options{},
		applytest.Declare("ssh_authorized_key", "ann", "user", me, "target", path, "type", "ed25519", "key", "AAAAnew"),
		applytest.Declare("ssh_authorized_key", "job", "user", me, "target", path, "type", "rsa", "key", "AAAAj", "options", []string{`from="a,b"`, `command=""`}))
	applytest.Holds(t, path, foreign+"ssh-ed25519 AAAAnew ann\n"+`from="a,b",command="" ssh-rsa AAAAj job`+"\n")
	if info, _ := os.Stat(path); info.Mode() != 0o600 {
		t.Errorf("the mode is %v", info.Mode())
	}
}

func TestValuesAddNoKey(t *testing.T) {
	for _, c := range [][3]string{
		{"name", "a\nssh-rsa AAAAevil b", "cannot include a newline"},
		{"options", "no-pty\nssh-rsa AAAAevil b", "cannot include a newline"},
		{"options", `from="*" ssh-rsa AAAAevil "`, "quotes must be balanced"},
	} {
		path := applytest.Seed(t, "")
		key := applytest.Declare("ssh_authorized_key", "a", "user", me, "target", path, "type", "rsa", "key", "AAAA", c[0], c[1])
		applytest.Apply(t, applier.Options{}, key).Fails(t, c[2])
		applytest.Holds(t, path, "")
	}
}
