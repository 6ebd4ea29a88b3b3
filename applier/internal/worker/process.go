package worker

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

type process struct {
	cmd               *exec.Cmd
	requests, replies *os.File
	lines             *bufio.Scanner
	exited            chan struct{}
}

// spawn runs the script with requests on descriptor 3 and replies on 4, out of the way of what providers print.
func spawn(ruby, script string) (*process, error) {
	theirRequests, requests, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirRequests.Close()
	replies, theirReplies, err := os.Pipe()
	if err != nil {
		_ = requests.Close()
		return nil, err
	}
	defer theirReplies.Close()
	p := &process{cmd: exec.Command(ruby, "-W0", "-Eutf-8", "-"), requests: requests, replies: replies, exited: make(chan struct{})}
	p.cmd.Stdin, p.cmd.WaitDelay = strings.NewReader(script), time.Second
	p.cmd.ExtraFiles = []*os.File{theirRequests, theirReplies}
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	p.lines = bufio.NewScanner(replies)
	p.lines.Buffer(nil, maxLine)
	if err := p.cmd.Start(); err != nil {
		_, _ = requests.Close(), replies.Close()
		return nil, fmt.Errorf("start the Ruby worker: %w", err)
	}
	go func() {
		_ = p.cmd.Wait()
		close(p.exited)
		_ = replies.SetReadDeadline(time.Now().Add(time.Second)) // a fork of it may still hold the pipe
	}()
	return p, nil
}

func (p *process) ended() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// stop ends the requests, which makes the script exit, and kills its group if that takes too long.
func (p *process) stop(patience time.Duration) {
	_ = p.requests.Close()
	select {
	case <-p.exited:
	case <-time.After(patience):
		for _, child := range children(p.cmd.Process.Pid) {
			_ = syscall.Kill(-child, syscall.SIGKILL) // Puppet gives each command a session of its own
		}
		_ = syscall.Kill(-p.cmd.Process.Pid, syscall.SIGKILL)
		<-p.exited
	}
	_ = p.replies.Close()
}

func children(pid int) (pids []int) {
	list, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", pid))
	for field := range strings.FieldsSeq(string(list)) {
		var child int
		if _, err := fmt.Sscan(field, &child); err == nil && child > 1 {
			pids = append(pids, child)
		}
	}
	return pids
}
