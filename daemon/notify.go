package daemon

import (
	"context"

	"example.com/pullet/internal/app/notify"
	"example.com/pullet/mesh"
)

// newNotifier gives nil, which posts nothing, unless notify.url is set.
func (a *agent) newNotifier() *notify.Notifier {
	if a.config.Notify.URL == "" || a.mode == mesh.Observer {
		return nil
	}
	return &notify.Notifier{
		URL: a.config.Notify.URL, Reporter: a.host.Certname, Path: a.path("notify.json"), Log: a.base,
		Trouble: func(err error) { a.problems.set(aboutNotify, err) },
	}
}

func (a *agent) postChange(before, after Status) {
	a.events.Own(before.State, mesh.Host{Name: after.Name, Status: a.shared(after)})
}

func (a *agent) postEvents(ctx context.Context) {
	if a.events == nil {
		a.problems.set(aboutNotify, nil) // from before a reload
		notify.Withdraw(a.joined(), a.host.Certname)
		return
	}
	a.events.Serve(ctx, a.joined())
}
