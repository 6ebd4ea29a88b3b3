package cli

import releases "example.com/pullet/internal/release"

// shortRelease cuts a release's ID, or a commit, to what people read and type.
func shortRelease(id string) string { return releases.Short(id) }
