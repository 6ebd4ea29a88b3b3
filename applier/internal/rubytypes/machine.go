package rubytypes

import (
	"context"
	"errors"
	"net"
	"os/exec"

	"example.com/pullet/applier/internal/host"
	"example.com/pullet/internal/ruby"
)

// machine is how providers reach the host, with the care that native types take. Offline it lets them only read.
type machine struct {
	ruby.Machine
	config   *Config
	changing bool     // the request in hand makes a change
	tracked  []func() // for each command of that request
	touched  bool     // code has looked at the machine
}

// Note implements ruby.System.
func (m *machine) Note(input ruby.Input) {
	m.touched = m.touched || input.Kind != ruby.Code
	if m.config.Reads != nil {
		m.config.Reads(string(input.Kind), input.Name)
	}
}

func (m *machine) takeTouched() bool {
	touched := m.touched
	m.touched = false
	return touched
}

func (m *machine) refuseOffline() error {
	m.touched = true
	return errors.New("the host is out of reach while its catalog is checked")
}

// Start implements ruby.System. A command that changes something is noted, so that the run after a kill waits for it.
func (m *machine) Start(cmd *exec.Cmd) error {
	if m.config.Offline {
		return m.refuseOffline()
	}
	err := cmd.Start()
	if err == nil && m.changing {
		m.tracked = append(m.tracked, m.config.Host.Track(cmd.Process.Pid, m.config.Timeout))
	}
	return err
}

func (m *machine) untrack() {
	for _, done := range m.tracked {
		done()
	}
	m.tracked = nil
}

// Locate implements ruby.System. It follows no symlink by which another user could redirect a write.
func (m *machine) Locate(path string, follow bool) (ruby.Place, error) {
	if m.config.Offline {
		return ruby.Place{}, m.refuseOffline()
	}
	entry, err := host.Locate(path, follow)
	return ruby.Place(entry), err
}

// Dial implements ruby.System.
func (m *machine) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	if m.config.Offline {
		return nil, m.refuseOffline()
	}
	return m.Machine.Dial(ctx, network, address)
}

// Changed implements ruby.System.
func (m *machine) Changed() { m.config.Host.Changed() }
