package daemon

import "example.com/pullet/internal/app/api"

// What a Client sends and gets. The fields are described beside the routes, in internal/app/api.
type (
	// Status is how a host stands.
	Status = api.Status
	// Hold is a pause or a pin: who asked for it, why, and until when.
	Hold = api.Hold
	// Request asks for a run.
	Request = api.Request
	// Summary is one line of a host's history.
	Summary = api.Summary
	// Report is all that is kept of one run. It holds no secret.
	Report = api.Report
	// Change is the run that last changed a resource.
	Change = api.LastChange
	// Survey is what this host knows of the others, with what may make that incomplete.
	Survey = api.Survey
	// HostFacts is one host's answer when asked for its facts.
	HostFacts = api.HostFacts
)
