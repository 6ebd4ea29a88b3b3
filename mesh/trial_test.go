//go:build trial

package mesh

import "testing"

func TestAThousandHosts(t *testing.T) { measureFleet(t, 1000) }
