package spec

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"example.com/pullet/internal/app/preview/fleet"
	"example.com/pullet/internal/puppet/pcore"
)

// distribution is a Linux that pullet can make up a host of.
type distribution struct {
	family    string
	codenames map[string]string // by release
}

func distributionNamed(name string) (distribution, bool) {
	switch name {
	case "Debian":
		return distribution{"Debian", map[string]string{"10": "buster", "11": "bullseye", "12": "bookworm", "13": "trixie"}}, true
	case "Ubuntu":
		return distribution{"Debian", map[string]string{"18.04": "bionic", "20.04": "focal", "22.04": "jammy", "24.04": "noble"}}, true
	case "RedHat", "CentOS", "Rocky", "AlmaLinux", "OracleLinux":
		return distribution{"RedHat", map[string]string{"7": "", "8": "", "9": "", "10": ""}}, true
	}
	return distribution{}, false
}

// makeUp gives hosts of a system where FacterDB is not installed: check's own, with another name and release.
func makeUp(wanted system) (hosts []*factsFile) {
	known, found := distributionNamed(wanted.name)
	if !found || wanted.hardware != "x86_64" {
		return nil
	}
	for _, release := range slices.Sorted(maps.Keys(known.codenames)) {
		if wanted.release == "" || wanted.release == release {
			hosts = append(hosts, &factsFile{facts: known.facts(wanted.name, release)})
		}
	}
	return hosts
}

func (d distribution) facts(name, major string) *pcore.Hash {
	all := fleet.MadeUpFacts("foo.example.com", d.family, 0, true)
	text := func(value string) pcore.Value { return pcore.String(value) }
	release := pcore.HashOf(text("full"), text(major), text("major"), text(major))
	full := major
	if !strings.Contains(major, ".") {
		full = major + ".0"
		release = pcore.HashOf(text("full"), text(full), text("major"), text(major), text("minor"), text("0"))
	}
	description := name + " " + full
	os := field(all, "os").(*pcore.Hash)
	os.Set(text("name"), text(name))
	os.Set(text("release"), release)
	os.Set(text("distro"), pcore.HashOf(
		text("codename"), text(d.codenames[major]), text("description"), text(description), text("id"), text(name), text("release"), release))
	for _, legacy := range [][2]string{
		{"operatingsystem", name}, {"operatingsystemrelease", full}, {"operatingsystemmajrelease", major}, {"lsbdistid", name},
		{"lsbdistcodename", d.codenames[major]}, {"lsbdistdescription", description}, {"lsbdistrelease", full}, {"lsbmajdistrelease", major},
	} {
		all.Set(text(legacy[0]), text(legacy[1]))
	}
	if number, _ := strconv.Atoi(major); d.family == "RedHat" && number < 8 {
		all.Set(text("package_provider"), text("yum"))
	}
	return all
}
