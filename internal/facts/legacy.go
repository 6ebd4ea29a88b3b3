package facts

import (
	"slices"
	"strconv"
	"strings"

	"example.com/pullet/internal/puppet/pcore"
)

// legacyPaths gives each flat fact with a fixed name, and the structured one that replaces it.
const legacyPaths = `
architecture os.architecture
augeasversion augeas.version
bios_release_date dmi.bios.release_date
bios_vendor dmi.bios.vendor
bios_version dmi.bios.version
blockdevices disks
boardassettag dmi.board.asset_tag
boardmanufacturer dmi.board.manufacturer
boardproductname dmi.board.product
boardserialnumber dmi.board.serial_number
chassisassettag dmi.chassis.asset_tag
chassistype dmi.chassis.type
dhcp_servers networking.dhcp
domain networking.domain
fqdn networking.fqdn
gid identity.group
hardwareisa processors.isa
hardwaremodel os.hardware
hostname networking.hostname
id identity.user
interfaces networking.interfaces
ipaddress networking.ip
ipaddress6 networking.ip6
lsbdistcodename os.distro.codename
lsbdistdescription os.distro.description
lsbdistid os.distro.id
lsbdistrelease os.distro.release.full
lsbmajdistrelease os.distro.release.major
lsbminordistrelease os.distro.release.minor
lsbrelease os.distro.specification
macaddress networking.mac
manufacturer dmi.manufacturer
memoryfree memory.system.available
memoryfree_mb memory.system.available_bytes
memorysize memory.system.total
memorysize_mb memory.system.total_bytes
netmask networking.netmask
netmask6 networking.netmask6
network networking.network
network6 networking.network6
operatingsystem os.name
operatingsystemmajrelease os.release.major
operatingsystemrelease os.release.full
osfamily os.family
physicalprocessorcount processors.physicalcount
processorcount processors.count
productname dmi.product.name
productversion dmi.product.version
rubyplatform ruby.platform
rubysitedir ruby.sitedir
rubyversion ruby.version
scope6 networking.scope6
selinux os.selinux.enabled
selinux_config_mode os.selinux.config_mode
selinux_config_policy os.selinux.config_policy
selinux_current_mode os.selinux.current_mode
selinux_enforced os.selinux.enforced
selinux_policyversion os.selinux.policy_version
serialnumber dmi.product.serial_number
sshdsakey ssh.dsa.key
sshecdsakey ssh.ecdsa.key
sshed25519key ssh.ed25519.key
sshrsakey ssh.rsa.key
sshfp_dsa ssh.dsa.fingerprints
sshfp_ecdsa ssh.ecdsa.fingerprints
sshfp_ed25519 ssh.ed25519.fingerprints
sshfp_rsa ssh.rsa.fingerprints
swapfree memory.swap.available
swapfree_mb memory.swap.available_bytes
swapsize memory.swap.total
swapsize_mb memory.swap.total_bytes
uptime system_uptime.uptime
uptime_days system_uptime.days
uptime_hours system_uptime.hours
uptime_seconds system_uptime.seconds
uuid dmi.product.uuid
xendomains xen.domains
`

// perInterface is the flat facts that end in an interface's name, each with its key.
func perInterface() [][2]string {
	return [][2]string{
		{"ipaddress", "ip"}, {"ipaddress6", "ip6"}, {"macaddress", "mac"}, {"mtu", "mtu"}, {"netmask", "netmask"},
		{"netmask6", "netmask6"}, {"network", "network"}, {"network6", "network6"}, {"scope6", "scope6"},
	}
}

// IsLegacy reports whether name has the form of a flat fact, which Puppet 8 leaves out
// unless include_legacy_facts is set. A custom fact may have such a name too: network_zone.
func IsLegacy(name string) bool { return Modern(name) != "" }

// Modern returns the dotted path of the structured fact that replaces a legacy one, or "".
func Modern(name string) string {
	if _, after, ok := strings.Cut(legacyPaths, "\n"+name+" "); ok {
		path, _, _ := strings.Cut(after, "\n")
		return path
	}
	if n, ok := strings.CutPrefix(name, "processor"); ok && n != "" && leading(n, "0123456789") == n {
		return "processors.models." + n
	}
	prefix, rest, _ := strings.Cut(name, "_")
	if cut := strings.LastIndex(rest, "_"); prefix == "blockdevice" && cut > 0 {
		switch disk, key := rest[:cut], rest[cut+1:]; key {
		case "model", "vendor":
			return "disks." + disk + "." + key
		case "size":
			return "disks." + disk + ".size_bytes"
		}
	}
	for _, kind := range perInterface() {
		if prefix == kind[0] && rest != "" {
			return "networking.interfaces." + rest + "." + kind[1]
		}
	}
	return ""
}

func (h *host) legacyNames() []string {
	var names []string
	for line := range strings.Lines(legacyPaths[1:]) {
		names = append(names, word(line, 0))
	}
	for _, name := range keysOf(h.dig("networking.interfaces")) {
		for _, kind := range perInterface() {
			names = append(names, kind[0]+"_"+name)
		}
	}
	for _, name := range keysOf(h.fact("disks")) {
		names = append(names, "blockdevice_"+name+"_model", "blockdevice_"+name+"_size", "blockdevice_"+name+"_vendor")
	}
	models, _ := h.dig("processors.models").(pcore.Array)
	for i := range models {
		names = append(names, "processor"+strconv.Itoa(i))
	}
	return names
}

func keysOf(v pcore.Value) []string {
	hash, _ := v.(*pcore.Hash)
	var keys []string
	for key := range hash.All() {
		keys = append(keys, pcore.ToString(key))
	}
	return keys
}

// legacy resolves a flat fact. Most are one part of a structured fact.
func (h *host) legacy(name string) pcore.Value {
	path := Modern(name)
	switch name {
	case "hostname":
		return text(h.hostname().host)
	case "domain":
		return text(h.hostname().domain)
	case "fqdn":
		return text(h.hostname().fqdn)
	case "lsbdistcodename":
		return text(h.lsb()["Codename"])
	case "lsbdistdescription":
		return text(h.lsb()["Description"])
	case "lsbdistid":
		return text(h.lsb()["Distributor ID"])
	case "lsbrelease":
		return text(h.lsb()["LSB Version"])
	case "blockdevices", "interfaces":
		return text(strings.Join(slices.Sorted(slices.Values(keysOf(h.dig(path)))), ","))
	case "dhcp_servers":
		return h.dhcpServers()
	}
	if path == "" {
		return nil
	}
	switch v := h.dig(path).(type) {
	case *pcore.Hash: // of fingerprints
		return joined(v.Values(), "\n")
	case pcore.Array:
		return joined(v, ",")
	case pcore.Integer:
		if strings.HasSuffix(name, "_mb") {
			return pcore.Float(v) / (1 << 20)
		}
		return v
	default:
		return v
	}
}

func joined(values pcore.Array, separator string) pcore.Value {
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = pcore.ToString(v)
	}
	return pcore.String(strings.Join(texts, separator))
}

func (h *host) dhcpServers() pcore.Value {
	servers := []field{{"system", pcore.Undef}, {"system", h.dig("networking.dhcp")}}
	for _, name := range keysOf(h.dig("networking.interfaces")) {
		servers = append(servers, field{name, h.dig("networking.interfaces." + name + ".dhcp")})
	}
	return hashOf(servers)
}
