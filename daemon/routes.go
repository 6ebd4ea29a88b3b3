package daemon

import (
	"context"

	"example.com/pullet/daemon/internal/holds"
	"example.com/pullet/daemon/internal/schedule"
	"example.com/pullet/internal/app/api"
	"example.com/pullet/internal/diag"
)

// newRoutes serves every route of package api.
func (a *agent) newRoutes() *api.Mux {
	m := &api.Mux{Log: a.base}
	a.hostRoutes(m)
	a.meshRoutes(m)
	a.rolloutRoutes(m)
	a.turnRoutes(m)
	a.seatRoutes(m)
	return m
}

func (a *agent) hostRoutes(m *api.Mux) {
	api.GetStatus.Serve(m, a.statusOnRequest)
	api.History.Serve(m, func(_ context.Context, limit int) ([]Summary, error) { return a.history.Runs(limit) })
	api.GetReport.Serve(m, func(_ context.Context, id int) (Report, error) { return a.history.Report(id) })
	api.ServeWhy(m, a, a.options.Mask)
	api.Run.Stream(m, func(ctx context.Context, r Request, client diag.Log) (Report, error) {
		return a.runOnRequest(ctx, r, schedule.Trigger{Cause: schedule.Request}, client)
	})
	api.Pause.Serve(m, a.pause)
	api.Resume.Serve(m, func(context.Context, api.None) (Status, error) { return a.lift(holds.Pause) })
	api.Pin.Serve(m, a.pin)
	api.Unpin.Serve(m, func(context.Context, api.None) (Status, error) { return a.lift(holds.Pin) })
	api.CodeSupply.Serve(m, a.codeSupply)
	api.TryVault.Serve(m, a.tryVault)
}
