package facts

import (
	"cmp"
	"slices"
	"strings"

	"example.com/pullet/internal/puppet/pcore"
)

// hypervisor is what the host runs in: "physical" for nothing.
type hypervisor struct {
	name    string
	details []field
}

func (h *host) findHypervisor() hypervisor {
	if container := h.container(); container.name != "" {
		return container
	}
	name := ""
	for _, probe := range []func() string{h.googleName, h.virtWhat, h.openVZ, h.firmwareName, h.xenName, h.pciName} {
		name = probe()
		if name != "" {
			break
		}
	}
	return hypervisor{name: cmp.Or(name, "physical")}
}

func (h *host) container() hypervisor {
	switch kind := pairs(strings.ReplaceAll(h.read("/proc/1/environ"), "\x00", "\n"), "=")["container"]; kind {
	case "":
	case "lxc", "podman", "crio":
		return hypervisor{name: kind}
	case "systemd-nspawn":
		return hypervisor{"systemd_nspawn", []field{{"id", text(h.line("/etc/machine-id"))}}}
	default:
		return hypervisor{name: "container_other"}
	}
	if _, id, ok := strings.Cut(h.read("/proc/1/cgroup"), "docker/"); ok || h.exists("/.dockerenv") {
		return hypervisor{"docker", []field{{"id", text(word(id, 0))}}}
	}
	return hypervisor{}
}

func (h *host) googleName() string {
	if strings.Contains(h.dmiText("bios_vendor"), "Google") {
		return "gce"
	}
	return ""
}

// virtWhat has the last word where it is installed, since its names are what Facter gave there.
func (h *host) virtWhat() string {
	out, _ := h.run("virt-what")
	names := slices.DeleteFunc(strings.Fields(out), func(name string) bool { return name == "redhat" })
	for _, known := range [][2]string{{"xen-domU", "xenu"}, {"xen-hvm", "xenhvm"}, {"xen-dom0", "xen0"}, {"ibm_systemz", "zlinux"}} {
		if slices.Contains(names, known[0]) {
			return known[1]
		}
	}
	return append(names, "")[0]
}

func (h *host) openVZID() string {
	if len(h.list("/proc/vz")) == 0 || h.exists("/proc/lve/list") {
		return ""
	}
	return pairs(h.read("/proc/self/status"), ":")["envID"]
}

func (h *host) openVZ() string {
	switch h.openVZID() {
	case "":
		return ""
	case "0":
		return "openvzhn"
	}
	return "openvzve"
}

func (h *host) xenName() string {
	switch {
	case h.exists("/dev/xen/evtchn") && h.line("/proc/xen/capabilities") == "control_d":
		return "xen0"
	case h.exists("/proc/xen"):
		return "xenu"
	}
	return ""
}

func (h *host) firmwareName() string {
	if strings.Contains(h.dmiText("bios_vendor"), "Amazon EC2") || h.dmiText("sys_vendor") == "QEMU" {
		return "kvm"
	}
	product := h.dmiText("product_name")
	for _, known := range [][2]string{
		{"VMware", "vmware"}, {"VirtualBox", "virtualbox"}, {"Parallels", "parallels"}, {"KVM", "kvm"}, {"Virtual Machine", "hyperv"},
		{"RHEV Hypervisor", "rhev"}, {"oVirt Node", "ovirt"}, {"HVM domU", "xenhvm"}, {"Bochs", "bochs"}, {"OpenBSD", "vmm"}, {"BHYVE", "bhyve"},
	} {
		if strings.Contains(product, known[0]) {
			return known[1]
		}
	}
	return ""
}

// pciName knows a hypervisor by the vendor of its devices.
func (h *host) pciName() string {
	for _, device := range h.list("/sys/bus/pci/devices") {
		switch h.line("/sys/bus/pci/devices/" + device + "/vendor") {
		case "0x1af4":
			return "kvm"
		case "0x15ad":
			return "vmware"
		case "0x80ee":
			return "virtualbox"
		case "0x5853":
			return "xenhvm"
		case "0x1414":
			return "hyperv"
		case "0x1ab8":
			return "parallels"
		}
	}
	return ""
}

// hypervisors lists both a container and the machine under it.
func (h *host) hypervisors() pcore.Value {
	var found []field
	add := func(name string, details ...field) { found = append(found, field{name, hashOf(details)}) }
	if c := h.container(); c.name == "docker" || c.name == "lxc" || c.name == "systemd_nspawn" {
		add(c.name, c.details...)
	}
	if id := h.openVZID(); id != "" {
		add("openvz", field{"id", pcore.Integer(number(id))}, field{"host", pcore.Boolean(id == "0")})
	}
	switch machine := cmp.Or(h.googleName(), h.firmwareName(), h.xenName(), h.pciName()); machine {
	case "kvm", "gce", "rhev", "ovirt", "bochs":
		var provider []field
		if vendor := strings.ToLower(word(h.dmiText("sys_vendor"), 0)); vendor == "google" || vendor == "openstack" || vendor == "amazon" {
			provider = []field{{vendor, pcore.Boolean(true)}}
		}
		add("kvm", provider...)
	case "hyperv", "vmware", "virtualbox":
		add(machine)
	case "xenhvm":
		add("xen", field{"context", text("hvm")}, field{"privileged", pcore.Boolean(false)})
	case "xen0", "xenu":
		add("xen", field{"context", text("pv")}, field{"privileged", pcore.Boolean(machine == "xen0")})
	}
	slices.SortFunc(found, func(a, b field) int { return strings.Compare(a.name, b.name) })
	return record(found...)
}

func (h *host) xen() pcore.Value {
	if h.xenName() != "xen0" {
		return nil
	}
	out, _ := h.run("xl", "list")
	domains := pcore.Array{}
	for line := range strings.Lines(out) {
		if name := word(line, 0); name != "Name" && name != "Domain-0" {
			domains = append(domains, pcore.String(name))
		}
	}
	return record(field{"domains", domains})
}
