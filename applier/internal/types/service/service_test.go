package service_test

import (
	"testing"

	"example.com/pullet/applier"
	"example.com/pullet/applier/internal/applytest"
	"example.com/pullet/internal/puppet/catalog"
)

func TestOwnCommandsStartOnceAndRestartOnRefresh(t *testing.T) {
	trace := applytest.Seed(t, "")
	service := func(more ...any) *catalog.Resource {
		return applytest.Declare("service", "app", append(more, "provider", "base", "ensure", "running",
			"status", "test -s "+trace, "start", "echo start >>"+trace, "stop", "echo stop >>"+trace)...)
	}
	applytest.Twice(t, applier.Options{}, service())
	applytest.Apply(t, applier.Options{}, applytest.Declare("notify", "go"), service("subscribe", "Notify[go]"))
	applytest.Holds(t, trace, "start\nstop\nstart\n")
}
