package daemon

import (
	"context"

	"example.com/pullet/internal/app/api"
	"example.com/pullet/internal/diag"
	"example.com/pullet/mesh"
)

// newRoutes serves every route of package api.
func (a *agent) newRoutes() *api.Mux {
	m := &api.Mux{Log: a.base}
	a.hostRoutes(m)
	a.meshRoutes(m)
	return m
}

func (a *agent) hostRoutes(m *api.Mux) {
	api.GetStatus.Serve(m, func(context.Context, api.None) (Status, error) { return a.status(), nil })
	api.History.Serve(m, a.history)
	api.GetReport.Serve(m, a.report)
	api.ServeWhy(m, a, a.options.Mask)
	api.Run.Stream(m, a.runOnRequest)
	api.Pause.Serve(m, a.pause)
	api.Resume.Serve(m, func(context.Context, api.None) (Status, error) { return a.lift(pauseFile) })
	api.Pin.Serve(m, a.pin)
	api.Unpin.Serve(m, func(context.Context, api.None) (Status, error) { return a.lift(pinFile) })
	api.TryVault.Serve(m, a.tryVault)
}

func (a *agent) runOnRequest(ctx context.Context, r Request, log diag.Log) (Report, error) {
	if a.mode != mesh.Daemon {
		return a.run(ctx, r, "request", log)
	}
	defer offer(a.ran, struct{}{})
	return a.run(a.life, r, "request", log)
}
