package demo

import (
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"time"
)

// process is a server that the demo started.
type process struct {
	cmd   *exec.Cmd
	ended chan struct{}
}

// command prepares a program with none of the user's environment: no VAULT_*, no PULLET_*, no home.
func (d *demo) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = d.dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + d.dir}
	return cmd
}

func (d *demo) launch(name string, cmd *exec.Cmd) (*process, error) {
	log, err := os.Create(filepath.Join(d.dir, name+".log"))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &process{cmd, make(chan struct{})}
	go func() {
		_ = cmd.Wait() // its log says why
		close(p.ended)
	}()
	d.running = append(d.running, p)
	return p, nil
}

func stop(processes []*process) {
	var stopping sync.WaitGroup
	for _, p := range processes {
		stopping.Go(func() {
			_ = p.cmd.Process.Signal(syscall.SIGTERM) // it may have ended
			select {
			case <-p.ended:
			case <-time.After(5 * time.Second):
				_ = p.cmd.Process.Kill()
				<-p.ended
			}
		})
	}
	stopping.Wait()
}
