package facts

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"os"
	"strconv"
	"strings"

	"example.com/pullet/internal/augeas"
	"example.com/pullet/internal/puppet/pcore"
)

// account returns the fields of the entry of passwd or group whose field at column is want.
func (h *host) account(database string, column int, want string) []string {
	find := func(entries string) []string {
		for line := range strings.Lines(entries) {
			if fields := strings.Split(strings.TrimSpace(line), ":"); len(fields) > 3 && fields[column] == want {
				return append(fields, "", "", "")
			}
		}
		return nil
	}
	if fields := find(h.read("/etc/" + database)); fields != nil {
		return fields
	}
	out, _ := h.run("getent", database, want) // a static binary cannot ask LDAP itself
	if fields := find(out); fields != nil {
		return fields
	}
	return make([]string, 7)
}

func (h *host) identity() pcore.Value {
	user := h.account("passwd", 2, strconv.Itoa(h.uid))
	gid, ok := wholeNumber(user[3])
	if !ok {
		gid = int64(os.Getgid())
	}
	return record(
		field{"gid", pcore.Integer(gid)}, field{"group", text(h.account("group", 2, strconv.FormatInt(gid, 10))[0])},
		field{"privileged", pcore.Boolean(h.uid == 0)}, field{"uid", pcore.Integer(h.uid)}, field{"user", text(user[0])},
	)
}

func (h *host) ssh() pcore.Value {
	var keys []field
	for _, dir := range []string{"/etc/ssh", "/usr/local/etc/ssh", "/etc", "/usr/local/etc", "/etc/opt/ssh"} {
		for i, name := range []string{"rsa", "dsa", "ecdsa", "ed25519"} { // in the order of SSHFP's numbers
			line := h.read(dir + "/ssh_host_" + name + "_key.pub")
			blob, err := base64.StdEncoding.DecodeString(word(line, 1))
			if err != nil || len(blob) == 0 {
				continue
			}
			keys = append(keys, field{name, record(
				field{"fingerprints", record(
					field{"sha1", text(fmt.Sprintf("SSHFP %d 1 %x", i+1, sha1.Sum(blob)))},
					field{"sha256", text(fmt.Sprintf("SSHFP %d 2 %x", i+1, sha256.Sum256(blob)))})},
				field{"key", text(word(line, 1))}, field{"type", text(word(line, 0))},
			)})
		}
	}
	return record(keys...)
}

func (h *host) uptime() pcore.Value {
	line := h.line("/proc/uptime")
	if line == "" {
		return nil
	}
	seconds := number(line)
	if h.container().name == "docker" { // the age of its first process, which starts at a count of hundredths
		stat := h.read("/proc/1/stat")
		seconds -= number(word(stat[strings.LastIndex(stat, ")")+1:], 19)) / 100
	}
	hours, days := seconds/3600, seconds/86400
	phrase := fmt.Sprintf("%d days", days)
	switch days {
	case 0:
		phrase = fmt.Sprintf("%d:%02d hours", hours, seconds/60%60)
	case 1:
		phrase = "1 day"
	}
	return record(field{"days", pcore.Integer(days)}, field{"hours", pcore.Integer(hours)}, field{"seconds", pcore.Integer(seconds)}, field{"uptime", text(phrase)})
}

func (h *host) loadAverages() pcore.Value {
	line := h.read("/proc/loadavg")
	var averages []field
	for i, name := range []string{"1m", "5m", "15m"} {
		if load, err := strconv.ParseFloat(word(line, i), 64); err == nil {
			averages = append(averages, field{name, pcore.Float(load)})
		}
	}
	return record(averages...)
}

// ruby describes the Ruby that Puppet used or would use here, if the host has one.
func (h *host) ruby() pcore.Value {
	program := "/opt/puppetlabs/puppet/bin/ruby"
	if !h.exists(program) {
		program = "ruby"
	}
	out, _ := h.run(program, "--disable-gems", "-rrbconfig", "-e", "puts RUBY_PLATFORM, RbConfig::CONFIG['sitelibdir'], RUBY_VERSION")
	return record(field{"platform", text(word(out, 0))}, field{"sitedir", text(word(out, 1))}, field{"version", text(word(out, 2))})
}

// augeas asks the Augeas tools for their version. Without them it gives our own, since modules test it before they use the type.
func (h *host) augeas() pcore.Value {
	program := "/opt/puppetlabs/puppet/bin/augparse"
	if !h.exists(program) {
		program = "augparse"
	}
	stdout, stderr := h.run(program, "--version")
	version := word(stdout+stderr, 1)
	if version == "" {
		version = augeas.Version
	}
	return record(field{"version", text(version)})
}
