// Command pullet runs a Puppet control repo on a fleet with no primary server.
package main

import (
	"os"

	"example.com/pullet/internal/app/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
