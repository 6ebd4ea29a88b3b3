// Package systemd holds pullet's unit files, so that `pullet init` can install them.
package systemd

import "embed"

// Units holds pullet.service for the daemon, and pullet-run.service with pullet-run.timer for a host without one.
//
//go:embed *.service *.timer
var Units embed.FS
