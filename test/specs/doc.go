// Package specs compares `pullet test` with rspec-puppet. The script compare does it for any suite.
package specs
