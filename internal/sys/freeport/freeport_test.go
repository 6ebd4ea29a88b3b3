package freeport

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/netip"
	"testing"
)

func TestAnAddressIsGivenOnce(t *testing.T) {
	given := map[string]bool{}
	for range 20 {
		// It begins at the last port, so it must also wrap around.
		address, err := firstFree(count - 1)
		if err != nil {
			t.Fatal(err)
		}
		port := netip.MustParseAddrPort(address).Port()
		if given[address] || port < lowest || port >= lowest+count {
			t.Fatalf("%s was given after %v", address, given)
		}
		given[address] = true
	}
}

func TestAnotherProgramsPortIsPassedOver(t *testing.T) {
	listeners := map[string]func(address string) (io.Closer, error){
		"tcp": func(address string) (io.Closer, error) { return net.Listen("tcp", address) },
		"udp": func(address string) (io.Closer, error) { return net.ListenPacket("udp", address) },
	}
	for network, listen := range listeners {
		t.Run(network, func(t *testing.T) {
			start := rand.IntN(count)
			taken := fmt.Sprintf("127.0.0.1:%d", lowest+start)
			server, err := listen(taken)
			if err == nil { // otherwise something else has it, which serves as well
				defer server.Close()
			}
			address, err := firstFree(start)
			if err != nil || address == taken {
				t.Fatalf("got %q, %v while %s is in use", address, err, taken)
			}
		})
	}
}
