package daemon

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"example.com/pullet/daemon/internal/webhook"
)

// serveWebhook listens for the git server's push events, if the config says where.
func (a *agent) serveWebhook(ctx context.Context, running *sync.WaitGroup) error {
	settings := a.config.Webhook
	if settings.Address == "" {
		return nil
	}
	pushed := make(chan struct{}, 1)
	handler, err := webhook.New(settings.SecretFile, func() { offer(pushed, struct{}{}) })
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", settings.Address)
	if err != nil {
		return fmt.Errorf("webhook.address: %w", err)
	}
	web := &http.Server{Handler: handler, ReadTimeout: 10 * time.Second, WriteTimeout: 20 * time.Second, MaxHeaderBytes: 16 << 10}
	web.SetKeepAlivesEnabled(false)
	running.Go(func() { _ = web.Serve(listener) }) // it ends only by Close
	running.Go(func() {
		a.lookAfterPushes(ctx, pushed)
		_ = web.Close()
	})
	return nil
}

// lookAfterPushes makes at most one look a second, and always one after the last push.
func (a *agent) lookAfterPushes(ctx context.Context, pushed <-chan struct{}) {
	for {
		select {
		case <-pushed:
		case <-ctx.Done():
			return
		}
		a.lookAtGit()
		a.source.Nudge(ctx)
		sleep(ctx, time.Second)
	}
}
