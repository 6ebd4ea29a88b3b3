package packages_test

import (
	"os"
	"testing"

	"example.com/pullet/applier"
	"example.com/pullet/applier/internal/applytest"
	"example.com/pullet/internal/puppet/pcore"
)

// standIn answers as apk does, from a file of what is installed. Debian has no apk to test with.
const standIn = `#!/bin/sh
cd "$(dirname "$0")" || exit
for target; do :; done
name=${target%%[=~]*}
case $1 in
info) echo 'WARNING: opening from cache: No such file or directory'; cat installed; exit ;;
version) echo 'Installed:    Available:'; sed -n 's/^old-1.0-r0$/&   < 2.0-r1/p' installed; exit ;;
esac
echo "$*" >>calls
[ "$name" != needed ] || { echo 'World updated, but the following packages are not removed due to: needed: other'; exit; }
sed -i "/^$name-[0-9]/d" installed
case $1:$target in
add:*[=~]1.0*) echo "$name-1.0-r0" >>installed ;;
add:*) echo "$name-2.0-r1" >>installed ;;
esac
`

func TestAlpineUsesAPK(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(dir+"/apk", []byte(standIn), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	applytest.Write(t, dir+"/installed", "py3-stays-1.0-r0\nold-1.0-r0\ngone-1.0-r0\nexact-2.0-r1\nneeded-1.0-r0\n")
	alpine := applier.Options{Facts: pcore.HashOf(pcore.String("os"), pcore.HashOf(pcore.String("name"), pcore.String("Alpine")))}
	applytest.Twice(t, alpine,
		applytest.Declare("package", "py3-stays"),
		applytest.Declare("package", "fresh", "install_options", "--no-cache"),
		applytest.Declare("package", "old", "ensure", "latest"),
		applytest.Declare("package", "exact", "ensure", "1.0-r0"),
		applytest.Declare("package", "loose", "ensure", "1.0"),
		applytest.Declare("package", "gone", "ensure", "absent"))
	applytest.Holds(t, dir+"/calls", "add --no-cache fresh\nadd --update-cache --upgrade old\nadd exact=1.0-r0\nadd loose~1.0\ndel gone\n")
	applytest.Apply(t, alpine, applytest.Declare("package", "needed", "ensure", "absent")).Fails(t, "not removed due to")
}
