package facts

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/puppet/settings"
	"example.com/pullet/internal/sys/proc"
)

// commandTimeout is how long Facter lets a command run.
const commandTimeout = 300 * time.Second

const wordCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

// host resolves the core facts.
type host struct {
	*Options
	uid   int
	known map[string]pcore.Value

	// What several facts share is found once. Tests replace the two that ask the kernel.
	uname      func() uname
	links      func() []link
	hostname   func() hostname
	lsb        func() map[string]string
	mounts     func() []mount
	hypervisor func() hypervisor
}

type uname struct{ kernel, node, release, machine string }

func newHost(options *Options) *host {
	h := &host{Options: options, uid: os.Getuid(), known: map[string]pcore.Value{}, links: kernelLinks}
	h.uname = sync.OnceValue(func() uname {
		var u unix.Utsname
		_ = unix.Uname(&u) // fails only for a bad pointer
		text := unix.ByteSliceToString
		return uname{text(u.Sysname[:]), text(u.Nodename[:]), text(u.Release[:]), text(u.Machine[:])}
	})
	h.hostname, h.lsb = sync.OnceValue(h.findHostname), sync.OnceValue(h.lsbRelease)
	h.mounts, h.hypervisor = sync.OnceValue(h.readMounts), sync.OnceValue(h.findHypervisor)
	return h
}

const (
	coreNames = "aio_agent_version augeas disks dmi facterversion filesystems fips_enabled hypervisors identity is_virtual " +
		"kernel kernelmajversion kernelrelease kernelversion load_averages memory mountpoints networking os partitions " +
		"path processors ruby ssh system_uptime timezone virtual xen"
	cloudNames = "az_metadata cloud ec2_metadata ec2_userdata gce"
)

// names lists the core facts that the options let this host have.
func (h *host) names() []string {
	names := strings.Fields(coreNames)
	if h.Cloud {
		names = append(names, strings.Fields(cloudNames)...)
	}
	if h.Legacy {
		names = append(names, h.legacyNames()...)
	}
	return names
}

// fact returns a core fact, structured or legacy, or nil.
func (h *host) fact(name string) pcore.Value {
	v, ok := h.known[name]
	if !ok {
		v = h.resolve(name)
		h.known[name] = v
	}
	return v
}

// dig returns the part of a core fact at a dotted path, or nil.
func (h *host) dig(path string) pcore.Value {
	segments := strings.Split(path, ".")
	return descend(h.fact(segments[0]), segments[1:])
}

func (h *host) resolve(name string) pcore.Value {
	switch name {
	case "os":
		return h.os()
	case "kernel":
		return text(h.uname().kernel)
	case "kernelrelease":
		return text(h.uname().release)
	case "kernelmajversion":
		parts := strings.Split(h.uname().release, ".")
		return text(strings.Join(parts[:min(2, len(parts))], "."))
	case "kernelversion":
		parts := strings.FieldsFunc(h.uname().release, func(c rune) bool { return c < '0' || c > '9' })
		return text(strings.Join(parts[:min(3, len(parts))], "."))
	case "networking":
		return h.networking()
	case "processors":
		return h.processors()
	case "memory":
		return h.memory()
	case "dmi":
		return h.dmi()
	case "disks":
		return h.disks()
	case "partitions":
		return h.partitions()
	case "mountpoints":
		return h.mountpoints()
	case "filesystems":
		return h.filesystems()
	case "virtual":
		return text(h.hypervisor().name)
	case "is_virtual":
		return pcore.Boolean(!slices.Contains([]string{"physical", "xen0", "openvzhn", "vserver_host"}, h.hypervisor().name))
	case "hypervisors":
		return h.hypervisors()
	case "xen":
		return h.xen()
	case "identity":
		return h.identity()
	case "ssh":
		return h.ssh()
	case "system_uptime":
		return h.uptime()
	case "load_averages":
		return h.loadAverages()
	case "fips_enabled":
		return pcore.Boolean(h.line("/proc/sys/crypto/fips_enabled") == "1")
	case "timezone":
		return text(time.Now().Format("MST"))
	case "path":
		return text(h.getenv("PATH"))
	case "facterversion":
		return text(settings.FacterVersion)
	case "aio_agent_version":
		return text(leading(h.line("/opt/puppetlabs/puppet/VERSION"), "0123456789."))
	case "ruby":
		return h.ruby()
	case "augeas":
		return h.augeas()
	case "az_metadata", "cloud", "ec2_metadata", "ec2_userdata", "gce":
		return h.cloud(name)
	}
	return h.legacy(name)
}

func (h *host) path(path string) string { return h.Root + path }

// read returns a file's text, or "" if there is none: to a fact, what cannot be read is absent.
func (h *host) read(path string) string {
	data, _ := os.ReadFile(h.path(path))
	return string(data)
}

func (h *host) line(path string) string {
	return strings.ToValidUTF8(strings.Trim(h.read(path), " \t\r\n\x00"), "\ufffd")
}

func (h *host) exists(path string) bool {
	_, err := os.Stat(h.path(path))
	return err == nil
}

// list returns the sorted names in a folder.
func (h *host) list(dir string) []string {
	entries, _ := os.ReadDir(h.path(dir))
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names
}

func (h *host) getenv(name string) string { return lookupEnv(h.Environ, name) }

func lookupEnv(environ []string, name string) string {
	for _, variable := range slices.Backward(environ) {
		if key, value, _ := strings.Cut(variable, "="); key == name {
			return value
		}
	}
	return ""
}

func (h *host) commandEnv() []string { return append(slices.Clip(h.Environ), "LC_ALL=C", "LANG=C") }

func executable(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && unix.Access(path, unix.X_OK) == nil
}

// which finds a program under root in the folders of a PATH, and then in the sbin folders, which a user's may lack.
func which(root, path, name string) string {
	dirs := append(filepath.SplitList(path), "/sbin", "/usr/sbin")
	if filepath.IsAbs(name) {
		dirs = []string{""}
	}
	for _, dir := range dirs {
		if found := root + filepath.Join(dir, name); executable(found) {
			return found
		}
	}
	return ""
}

func (h *host) which(name string) string { return which(h.Root, h.getenv("PATH"), name) }

// run returns what a program prints on both streams, or nothing if it is not installed or fails to run.
func (h *host) run(name string, args ...string) (stdout, stderr string) {
	program := h.which(name)
	if program == "" {
		return "", ""
	}
	out, err := proc.Run(h.Context, proc.Command{Argv: append([]string{program}, args...), Env: h.commandEnv(), Timeout: 30 * time.Second})
	if err != nil {
		h.Log.Printf(diag.Warning, "Some facts are missing: %v", err)
	}
	return strings.TrimSpace(string(out.Stdout)), strings.TrimSpace(string(out.Stderr))
}

// text makes a fact of s, or nil of "".
func text(s string) pcore.Value {
	if s == "" {
		return nil
	}
	return pcore.String(s)
}

// field is one entry of a structured fact. A nil value leaves it out.
type field struct {
	name  string
	value pcore.Value
}

// record makes a structured fact, or nil if it would be empty.
func record(fields ...field) pcore.Value {
	if hash := hashOf(fields); hash.Len() > 0 {
		return hash
	}
	return nil
}

func hashOf(fields []field) *pcore.Hash {
	hash := pcore.NewHash(len(fields))
	for _, f := range fields {
		if f.value != nil {
			hash.Set(pcore.String(f.name), f.value)
		}
	}
	return hash
}

// pairs reads lines of a key, a separator and a value, each trimmed. The last of a key wins.
func pairs(text, separator string) map[string]string {
	values := map[string]string{}
	for line := range strings.Lines(text) {
		if key, value, ok := strings.Cut(line, separator); ok {
			values[strings.TrimSpace(key)] = strings.TrimSpace(value)
		}
	}
	return values
}

// leading returns the start of s that is made of the characters in set.
func leading(s, set string) string { return s[:len(s)-len(strings.TrimLeft(s, set))] }

// word returns the nth word of s, or "".
func word(s string, n int) string {
	if words := strings.Fields(s); n < len(words) {
		return words[n]
	}
	return ""
}

func wholeNumber(s string) (int64, bool) {
	n, err := strconv.ParseInt(s, 10, 64)
	return n, err == nil
}

// number reads the whole number that s starts with, or gives 0.
func number(s string) int64 {
	n, _ := wholeNumber(leading(s, "-0123456789"))
	return n
}

func humanBytes(n int64) pcore.Value {
	if n < 1024 {
		return text(fmt.Sprintf("%d bytes", n))
	}
	size, unit := float64(n)/1024, 0
	for math.Round(size*100) >= 1024*100 {
		size, unit = size/1024, unit+1
	}
	return text(fmt.Sprintf("%.2f %ciB", math.Round(size*100)/100, "KMGTPE"[unit]))
}

func percent(part, whole int64) pcore.Value {
	return text(fmt.Sprintf("%.2f%%", float64(part)/float64(whole)*100))
}
