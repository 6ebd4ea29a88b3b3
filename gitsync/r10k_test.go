//go:build lab

package gitsync

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/pullet/internal/gittest"
	"example.com/pullet/internal/labtest"
)

// TestSameTreeAsR10k has both deploy one Puppetfile on a lab host, from OpenSSH, git's daemon and a Forge of files.
func TestSameTreeAsR10k(t *testing.T) {
	dir, binary := labtest.Dir(t), labtest.Binary(t)
	write := func(name string, data []byte) {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, data, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	var forge testForge
	for _, slug := range []string{"acme-exact-0.9.0", "acme-latest-2.0.0", "acme-any-2.0.0"} {
		write("www/v3/files/"+slug+".tar.gz", forge.release(slug))
		write("www/v3/releases/"+slug, fmt.Appendf(nil, `{"slug":%q,"file_uri":"/v3/files/%[1]s.tar.gz","file_sha256":"%x"}`, slug, sha256.Sum256(forge.release(slug))))
		write("www/v3/modules/"+slug[:len(slug)-6], []byte(`{"current_release":{"version":"2.0.0"},"deprecated_at":null}`))
	}
	tarball := archive("top/manifests/init.pp", "class top {}\n", "spec/x", "x")
	write("www/t.tar.gz", tarball)

	module := gittest.New(t, filepath.Join(dir, "git/module"))
	old := module.Commit("f", "old", "spec/x", "x", "bin/run", "#!/bin/sh\n")
	module.Commit("f", "tagged")
	module.Git("tag", "-a", "-m", "Release", "v1")
	if err := os.Symlink("f", filepath.Join(module.Dir, "link")); err != nil {
		t.Fatal(err)
	}
	module.Commit("f", "tip")
	module.Git("branch", "main")
	described := module.Git("describe")
	module.Git("checkout", "--detach")
	hidden := module.Commit("f", "proposed", ".gitattributes", "*.bat eol=crlf\n*.ps1 working-tree-encoding=UTF-16LE-BOM\nid ident\n", "a.bat", "a\nb\n", "id", "$Id$")
	module.Git("update-index", "--add", "--cacheinfo", "100644,"+module.Pipe("é\n", "hash-object", "-w", "--stdin")+",a.ps1")
	module.Git("update-index", "--add", "--cacheinfo", "160000,"+old+",vendor/dead")
	module.Git("update-ref", "refs/pull/7/head", module.Git("commit-tree", "-p", hidden, "-m", "More", module.Git("write-tree")))
	module.Git("checkout", "-f", "production")
	var forms strings.Builder
	for i, ref := range []string{
		"'HEAD'", "'tags/v1'", "'heads/main'", "'refs/pull/7/head'", "'pull/7/head'", "'main~1'", "'v1^{}'", "'v1^{tag}'", "'v1^'", "'" + described + "'",
		"'" + hidden + "'", "'" + hidden[:8] + "'", ":main", "'missing'", "'origin/main', default_branch: 'v1'", "nil",
		"'missing', default_branch: 'main', default_branch_override: 'v1'", "(@librarian.environment_name == 'try/it' ? 'v1' : 'main')",
		"(File.basename(__dir__) == 'try_it' ? 'v1' : 'main')", "(@librarian.environment.dirname == 'try_it' ? 'v1' : 'main')",
	} {
		fmt.Fprintf(&forms, "mod 'form%d', git: 'git://127.0.0.1/module', ref: %s\n", i, ref)
	}
	control := gittest.New(t, filepath.Join(dir, "git/control"))
	control.Git("checkout", "-b", "try/it")
	control.Commit("manifests/site.pp", "", "modules/mine/f", "mine", "modules/committed/f", "kept", "Puppetfile", forms.String()+fmt.Sprintf(`
		forge 'https://ignored.invalid'
		mod 'acme/exact', '0.9.0'
		mod 'acme-latest', :latest
		mod 'acme/any'
		mod 'tag', git: 'ssh://root@127.0.0.1%[1]s/git/module', tag: 'v1'
		mod 'full', git: 'git://127.0.0.1/module', commit: '%[2]s', exclude_spec: false
		mod 'short', type: 'git', source: '%[1]s/git/module', version: '%.7[2]s'
		mod 'control', git: 'root@127.0.0.1:%[1]s/git/module', branch: :control_branch, default_branch: 'main'
		mod 'placed', git: 'git://127.0.0.1/module', branch: 'main', install_path: 'ext'
		mod 'mine', local: true
		moduledir 'more'
		mod 'packed', type: 'tarball', source: 'http://127.0.0.1/t.tar.gz', version: '%[3]x'`, dir, old, sha256.Sum256(tarball)))

	repo := "ssh://root@127.0.0.1" + control.Dir
	write("r10k.yaml", []byte("cachedir: /var/cache/r10k\ngit: {default_ref: main}\nforge: {baseurl: 'http://127.0.0.1'}\nsources: {main: {remote: '"+repo+"', basedir: /srv/r10k}}\n"))
	write("pullet.yaml", []byte("repo: "+repo+"\nenvironment: try/it\ngit: {default_ref: main}\nforge: {url: 'http://127.0.0.1'}\n"))
	write("nginx.conf", []byte("user root; events {} http { server { listen 127.0.0.1:80; root "+dir+"/www; default_type application/octet-stream;\n"+
		"location ~ ^/v3/(modules|releases)/ { types {} default_type application/json; } } }\n"))
	result := labtest.Run(t, labtest.Reference, dir, `set -e
		apt-get install -qy openssh-server nginx-light >/dev/null 2>&1
		mkdir -p /run/sshd; /usr/sbin/sshd -o ListenAddress=127.0.0.1; nginx -c "$PWD/nginx.conf"
		git daemon --detach --export-all --listen=127.0.0.1 --base-path="$PWD/git"
		ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/id_ed25519; cp ~/.ssh/id_ed25519.pub ~/.ssh/authorized_keys
		echo "127.0.0.1 $(cat /etc/ssh/ssh_host_ed25519_key.pub)" >~/.ssh/known_hosts
		r10k deploy environment --modules --config r10k.yaml
		PATH=/no/programs '`+binary+`' run --config pullet.yaml
		describe() {
			cd "$1"; find . -name .git -prune -o -type f -printf '%p %m\n' -o -printf '%p %y %l\n' | sort
			find . -name .git -prune -o -type f ! -name .r10k-deploy.json -exec sha256sum {} + | sort -k2
			ruby -rjson -e 'pp JSON.parse(File.read(".r10k-deploy.json")).reject { |key, _| key.end_with?("_at") }'
		}
		diff <(describe /srv/r10k/try_it) <(describe /var/lib/pullet/code/environments/try_it/)`, filepath.Dir(binary))
	if result.Code != 0 {
		t.Errorf("exit %d:\n%s", result.Code, result.Output)
	}
}
