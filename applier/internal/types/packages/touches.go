package packages

import "example.com/pullet/applier/internal/resource"

// Touches gives the package manager's database. pip and gem have none.
func (p *pkg) Touches(resource.Survey) []resource.Touch {
	switch p.provider {
	case "apt", "dpkg":
		return resource.Paths(dpkgDir + "/status")
	case "dnf", "yum", "rpm", "zypper":
		// SQLite, Berkeley DB and SUSE's own format. Queries write the files beside these, which so do not count.
		return resource.Paths("/var/lib/rpm/rpmdb.sqlite", "/var/lib/rpm/Packages", "/var/lib/rpm/Packages.db")
	case "apk":
		return resource.Paths("/lib/apk/db/installed")
	}
	return nil
}
