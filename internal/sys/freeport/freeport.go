// Package freeport finds loopback addresses for servers that another process is to start.
package freeport

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"

	"golang.org/x/sys/unix"
)

// The ports lie below 32768, where Linux begins those that it gives to outgoing connections and to
// listeners on port 0. One of those could be given out again before the server has bound it.
const lowest, count = 20000, 10000

// Address gives a port on 127.0.0.1 that is free for TCP and UDP. No other call gives it, in any
// process, until this process ends. So a server can also stop, and come back on the same port.
func Address() (string, error) { return firstFree(rand.IntN(count)) }

func firstFree(start int) (string, error) {
	for i := range count {
		address := fmt.Sprintf("127.0.0.1:%d", lowest+(start+i)%count)
		err := claim(address)
		if err == nil {
			err = probe(address)
		}
		if !errors.Is(err, unix.EADDRINUSE) {
			return address, err
		}
	}
	return "", fmt.Errorf("every port from %d to %d is in use", lowest, lowest+count-1)
}

// claim binds an abstract socket of the address's name, and leaves it for the kernel to close when the process ends.
func claim(address string) error {
	socket, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return fmt.Errorf("cannot claim %s: %w", address, err)
	}
	err = unix.Bind(socket, &unix.SockaddrUnix{Name: "@pullet-port-" + address})
	if err != nil {
		_ = unix.Close(socket) // nothing was written to it
		return fmt.Errorf("cannot claim %s: %w", address, err)
	}
	return nil
}

// probe fails if some other program is using the address.
func probe(address string) error {
	stream, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	defer stream.Close()
	packets, err := net.ListenPacket("udp", address)
	if err != nil {
		return err
	}
	return packets.Close()
}
