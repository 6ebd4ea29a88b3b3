// Package selboolean is the selboolean type: a switch of the SELinux policy.
package selboolean

import (
	"context"
	"fmt"
	"strings"

	"example.com/pullet/applier/internal/host"
	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/applier/internal/selinux"
	"example.com/pullet/internal/puppet/pcore"
)

// Type returns the selboolean type.
func Type() resource.Type { return resource.Type{New: declare, Providers: []string{"getsetsebool"}} }

type boolean struct {
	decl       *resource.Decl
	name       string
	value      string // on, off, or "" if it is not managed
	persistent bool
}

func declare(d *resource.Decl) resource.Resource {
	b := &boolean{decl: d, name: d.Name(), persistent: d.Enum("persistent", "false") == "true"}
	switch d.Enum("value", "") {
	case "on", "true":
		b.value = "on"
	case "off", "false":
		b.value = "off"
	}
	if strings.HasPrefix(b.name, "-") {
		d.Failf("name", "it cannot start with '-'")
	}
	return b
}

func (b *boolean) Suitable(context.Context, *host.Host) error {
	return selinux.NeedTools(b.decl, "getsebool", "setsebool")
}

func (b *boolean) current(ctx context.Context, h *host.Host) (string, error) {
	answer, err := h.Output(ctx, host.Command{Argv: []string{selinux.Tool("getsebool"), b.name}, Combine: true, ReadOnly: true})
	if err != nil {
		return "", err
	}
	// The answer is "NAME --> on".
	answer = strings.TrimSuffix(answer, "\n")
	for _, value := range []string{"off", "on"} {
		if strings.HasSuffix(answer, " "+value) {
			return value, nil
		}
	}
	return "", fmt.Errorf("Invalid response '%s' returned from getsebool", answer)
}

func (b *boolean) Read(ctx context.Context, h *host.Host) (*pcore.Hash, error) {
	value, err := b.current(ctx, h)
	return resource.State("value", value), err
}

func (b *boolean) Plan(ctx context.Context, h *host.Host) ([]resource.Change, error) {
	if b.value == "" {
		return nil, nil
	}
	current, err := b.current(ctx, h)
	if err != nil || current == b.value {
		return nil, err
	}
	argv := []string{selinux.Tool("setsebool")}
	if b.persistent {
		argv = append(argv, "-P")
	}
	set := func(ctx context.Context) error { return h.Exec(ctx, append(argv, b.name, b.value)...) }
	return []resource.Change{{Property: "value", From: resource.Quote(current), To: resource.Quote(b.value), Do: set}}, nil
}
