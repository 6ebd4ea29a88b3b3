package facts

import (
	"cmp"
	"slices"
	"strings"

	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/ruby/rbfmt"
)

// distribution is what /etc/os-release says, and the lineage whose rules Facter applies to it.
type distribution struct {
	release map[string]string
	id      string
	lineage string // one of the cases of lineageOf, or "" for plain Linux
}

func lineageOf(id string) string {
	switch id {
	case "debian", "elementary", "raspbian":
		return "debian"
	case "rhel", "fedora", "centos", "scientific", "meego", "oel", "ovs", "mariner", "azurelinux":
		return "rhel"
	case "sles", "opensuse", "sled":
		return "sles"
	case "ubuntu", "linuxmint", "devuan", "amzn", "ol", "archlinux", "gentoo", "alpine":
		return id
	}
	return ""
}

func (h *host) distribution() distribution {
	d := distribution{release: pairs(strings.ReplaceAll(h.read("/etc/os-release"), `"`, ""), "=")}
	if version := d.release["VERSION_ID"]; version != "" && !strings.Contains(version, ".") {
		d.release["VERSION_ID"] += ".0"
	}
	d.id = strings.ToLower(d.release["ID"])
	switch {
	case strings.Contains(d.id, "sles_sap"):
		d.id = "sles"
	case strings.Contains(d.id, "opensuse"):
		d.id = "opensuse"
	}
	candidates := append([]string{d.id}, strings.Fields(d.release["ID_LIKE"])...)
	switch {
	case h.exists("/etc/arch-release"):
		candidates = []string{"archlinux"}
	case h.exists("/etc/devuan_version"):
		candidates = []string{"devuan"}
	case d.id == "" && h.exists("/etc/redhat-release"):
		candidates = []string{"rhel"}
	}
	for _, id := range candidates {
		d.lineage = cmp.Or(d.lineage, lineageOf(id))
	}
	return d
}

func (d distribution) is(lineages ...string) bool { return slices.Contains(lineages, d.lineage) }

func (d distribution) name() string {
	full := d.release["NAME"]
	lower := strings.ToLower(full)
	starts := func(prefix string) bool { return strings.HasPrefix(lower, prefix) }
	switch {
	case d.is("linuxmint"):
		return rbfmt.Capitalize(d.id)
	case starts("sles"):
		return "SLES"
	case starts("red"), starts("oracle"):
		return word(full, 0) + word(full, 1)
	case starts("arch"), starts("manjaro"):
		return rbfmt.Capitalize(word(full, 0) + word(full, 1))
	case starts("virtuozzo"):
		return word(full, 0) + "Linux"
	case strings.HasSuffix(lower, "azure linux"):
		return word(full, 1) + word(full, 2)
	case strings.HasSuffix(lower, "mariner"):
		return full[strings.LastIndex(full, " ")+1:]
	}
	return word(full, 0)
}

func (d distribution) family() string {
	switch {
	case d.is("rhel", "amzn", "ol"):
		return "RedHat"
	case d.is("sles"):
		return "Suse"
	}
	like := strings.ToLower(cmp.Or(d.release["ID_LIKE"], d.id))
	for _, members := range []string{
		"Redhat redhat rhel fedora centos scientific ascendos cloudlinux psbm oraclelinux ovs oel amazon xenserver xcp-ng virtuozzo photon mariner azurelinux",
		"Debian debian ubuntu huaweios linuxmint devuan kde", "Suse sles sled suse", "Gentoo gentoo",
		"Archlinux arch manjaro", "Mandrake mandrake mandriva mageia",
	} {
		if slices.ContainsFunc(strings.Fields(members)[1:], func(member string) bool { return strings.Contains(like, member) }) {
			return word(members, 0)
		}
	}
	return rbfmt.Capitalize(like)
}

// release splits a version into full, major and as many further parts as are named.
func release(version string, further ...string) pcore.Value {
	fields := []field{{"full", text(version)}}
	parts := strings.Split(version, ".")
	for i, name := range append([]string{"major"}, further...) {
		if i < len(parts) {
			fields = append(fields, field{name, text(parts[i])})
		}
	}
	return record(fields...)
}

// releaseLine is the one line of a file such as /etc/redhat-release.
type releaseLine string

func (r releaseLine) version() string {
	_, rest, _ := strings.Cut(string(r), "release")
	return word(rest, 0)
}

// vendor joins the words before "release", less "Linux".
func (r releaseLine) vendor(most int) string {
	before, _, _ := strings.Cut(string(r), "release")
	words := slices.DeleteFunc(strings.Fields(before), func(w string) bool { return strings.EqualFold(w, "linux") })
	return strings.Join(words[:min(most, len(words))], "")
}

func inParentheses(s string) string {
	inside, _, _ := strings.Cut(s[strings.LastIndex(s, "(")+1:], ")")
	if !strings.Contains(s, "(") {
		return ""
	}
	return inside
}

// osDetails is the parts of the os fact that each lineage finds in its own way.
type osDetails struct {
	release, distroRelease    pcore.Value
	codename, description, id string
	specification             string
}

func (h *host) os() pcore.Value {
	d := h.distribution()
	var details osDetails
	switch {
	case d.is("debian", "ubuntu", "linuxmint", "devuan"):
		details = h.debianDetails(d)
	case d.is("rhel", "ol", "amzn"):
		details = h.redHatDetails(d)
	case d.is("sles"):
		version := release(d.release["VERSION_ID"], "minor")
		details = osDetails{version, version, cmp.Or(d.release["VERSION_CODENAME"], "n/a"), d.release["PRETTY_NAME"], "SUSE", ""}
		if strings.HasPrefix(d.release["VERSION_ID"], "12") {
			details.id = "SUSE LINUX"
		}
	default:
		details = h.otherDetails(d)
	}
	machine := h.uname().machine
	architecture := machine
	if len(machine) == 4 && machine[0] == 'i' && strings.HasSuffix(machine, "86") {
		architecture = "i386"
	} else if machine == "x86_64" && d.is("debian", "ubuntu", "linuxmint", "devuan") {
		architecture = "amd64"
	}
	name := d.name()
	if name == "" {
		name = releaseLine(h.line("/etc/redhat-release")).vendor(2)
	}
	return record(
		field{"architecture", text(architecture)},
		field{"distro", record(
			field{"codename", text(details.codename)}, field{"description", text(details.description)}, field{"id", text(details.id)},
			field{"release", details.distroRelease}, field{"specification", text(details.specification)})},
		field{"family", text(d.family())},
		field{"hardware", text(machine)},
		field{"name", text(name)},
		field{"release", details.release},
		field{"selinux", h.selinux()},
	)
}

func (h *host) debianDetails(d distribution) osDetails {
	details := osDetails{description: d.release["PRETTY_NAME"], id: rbfmt.Capitalize(d.id)}
	version := d.release["VERSION_ID"]
	details.codename = cmp.Or(d.release["VERSION_CODENAME"], inParentheses(d.release["VERSION"]))
	if _, name, ok := strings.Cut(d.release["VERSION"], ", "); ok && details.codename == "" {
		details.codename = strings.ToLower(word(name, 0))
	}
	switch d.lineage {
	case "debian":
		details.release = release(h.line("/etc/debian_version"), "minor")
		details.distroRelease = details.release
	case "devuan":
		details.release = release(cmp.Or(h.line("/etc/devuan_version"), version), "minor")
		details.distroRelease = release(h.lsb()["Release"], "minor")
	default: // Ubuntu's major release is both numbers
		details.distroRelease = record(field{"full", text(version)}, field{"major", text(version)})
		details.release = details.distroRelease
		if d.is("linuxmint") {
			details.release = release(cmp.Or(leading(pairs(h.read("/etc/linuxmint/info"), "=")["RELEASE"], "0123456789"), version), "minor")
		}
	}
	return details
}

func (h *host) redHatDetails(d distribution) osDetails {
	file := "/etc/redhat-release"
	if d.is("amzn") {
		file = "/etc/system-release"
	}
	line := releaseLine(h.line(file))
	version := cmp.Or(line.version(), d.release["VERSION_ID"])
	details := osDetails{release: release(version, "minor"), codename: inParentheses(string(line)), description: string(line), id: line.vendor(len(line))}
	details.distroRelease = details.release
	switch d.lineage {
	case "amzn":
		details.codename, details.distroRelease = cmp.Or(details.codename, "n/a"), release(version, "minor", "patch")
	case "ol":
		details.release = release(cmp.Or(releaseLine(h.line("/etc/oracle-release")).version(), d.release["VERSION_ID"]), "minor")
		details.description, details.id = d.release["PRETTY_NAME"], rbfmt.Capitalize(d.id)
	}
	return details
}

func (h *host) otherDetails(d distribution) osDetails {
	lsb, version := h.lsb(), d.release["VERSION_ID"]
	details := osDetails{
		record(field{"full", text(version)}, field{"major", text(version)}), release(lsb["Release"], "minor"),
		lsb["Codename"], lsb["Description"], lsb["Distributor ID"], lsb["LSB Version"],
	}
	switch d.lineage {
	case "alpine":
		details.release = release(cmp.Or(h.line("/etc/alpine-release"), version), "minor")
	case "archlinux":
		details.release = release(h.uname().release, "minor")
	case "gentoo":
		details.release = release(cmp.Or(releaseLine(h.line("/etc/gentoo-release")).version(), version), "minor")
	}
	return details
}

// lsbRelease runs a program, so the usual distributions need it only for legacy facts.
func (h *host) lsbRelease() map[string]string {
	out, _ := h.run("lsb_release", "-a")
	return pairs(out, ":")
}

func (h *host) selinux() pcore.Value {
	off := record(field{"enabled", pcore.Boolean(false)})
	config := pairs(h.read("/etc/selinux/config"), "=")
	if len(config) == 0 {
		return off
	}
	i := slices.IndexFunc(h.mounts(), func(m mount) bool { return m.filesystem == "selinuxfs" })
	if i < 0 {
		return off
	}
	dir, mode := h.mounts()[i].path, "permissive"
	enforced := h.line(dir+"/enforce") == "1"
	if enforced {
		mode = "enforcing"
	}
	return record(
		field{"config_mode", text(config["SELINUX"])}, field{"config_policy", text(config["SELINUXTYPE"])},
		field{"current_mode", text(mode)}, field{"enabled", pcore.Boolean(true)}, field{"enforced", pcore.Boolean(enforced)},
		field{"policy_version", text(h.line(dir + "/policyvers"))},
	)
}
