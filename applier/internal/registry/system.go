package registry

import (
	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/applier/internal/types/account"
	"example.com/pullet/applier/internal/types/alternatives"
	"example.com/pullet/applier/internal/types/aptkey"
	"example.com/pullet/applier/internal/types/archive"
	"example.com/pullet/applier/internal/types/augeas"
	"example.com/pullet/applier/internal/types/authorizedkey"
	"example.com/pullet/applier/internal/types/cron"
	"example.com/pullet/applier/internal/types/fileline"
	"example.com/pullet/applier/internal/types/hosts"
	"example.com/pullet/applier/internal/types/ini"
	"example.com/pullet/applier/internal/types/k5login"
	"example.com/pullet/applier/internal/types/mailalias"
	"example.com/pullet/applier/internal/types/mount"
	"example.com/pullet/applier/internal/types/packages"
	"example.com/pullet/applier/internal/types/selboolean"
	"example.com/pullet/applier/internal/types/selmodule"
	"example.com/pullet/applier/internal/types/service"
	"example.com/pullet/applier/internal/types/sshkey"
	"example.com/pullet/applier/internal/types/yumrepo"
)

// system holds the types that manage packages, services, accounts and entries in files.
func system(name string) (resource.Type, bool) {
	switch name {
	case "alternatives":
		return alternatives.Type(), true
	case "apt_key":
		return aptkey.Type(), true
	case "archive":
		return archive.Type(), true
	case "augeas":
		return augeas.Type(), true
	case "cron":
		return cron.Type(), true
	case "file_line":
		return fileline.Type(), true
	case "group":
		return account.Group(), true
	case "host":
		return hosts.Type(), true
	case "ini_setting":
		return ini.Setting(), true
	case "ini_subsetting":
		return ini.Subsetting(), true
	case "k5login":
		return k5login.Type(), true
	case "mailalias":
		return mailalias.Type(), true
	case "mount":
		return mount.Type(), true
	case "package":
		return packages.Type(), true
	case "selboolean":
		return selboolean.Type(), true
	case "selmodule":
		return selmodule.Type(), true
	case "service":
		return service.Type(), true
	case "ssh_authorized_key":
		return authorizedkey.Type(), true
	case "sshkey":
		return sshkey.Type(), true
	case "user":
		return account.User(), true
	case "yumrepo":
		return yumrepo.Type(), true
	}
	return resource.Type{}, false
}
