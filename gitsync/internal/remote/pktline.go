package remote

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// The framing of git's protocol: see gitprotocol-common(5).
const (
	flushPacket     = "0000"
	delimiterPacket = "0001"
	lengthDigits    = 4
	largestPacket   = 0xffff

	bandData     = 1
	bandProgress = 2
	bandError    = 3
)

var (
	errFlush  = errors.New("the server's answer ends too early")
	errNotGit = errors.New("its answer is not git's protocol")
	errHungUp = errors.New("the server hung up")
)

func writePacket(to *bytes.Buffer, format string, args ...any) {
	line := fmt.Sprintf(format, args...)
	fmt.Fprintf(to, "%04x%s\n", lengthDigits+len(line)+1, line)
}

// packets reads a server's answer.
type packets struct {
	from   *bufio.Reader
	buffer []byte
}

func newPackets(r io.Reader) *packets { return &packets{from: bufio.NewReader(r)} }

// next gives the next packet that holds anything, or errFlush. It is good until the next call.
func (p *packets) next() ([]byte, error) {
	for {
		var digits [lengthDigits]byte
		if err := p.fill(digits[:]); err != nil {
			return nil, err
		}
		length, err := strconv.ParseUint(string(digits[:]), 16, 16)
		switch {
		case err != nil:
			return nil, errNotGit
		case length == 0:
			return nil, errFlush
		case length <= lengthDigits:
			continue
		}
		if p.buffer == nil {
			p.buffer = make([]byte, largestPacket)
		}
		packet := p.buffer[:length-lengthDigits]
		if err := p.fill(packet); err != nil {
			return nil, err
		}
		if complaint, ok := bytes.CutPrefix(packet, []byte("ERR ")); ok {
			return nil, serverSays(string(complaint))
		}
		return packet, nil
	}
}

func (p *packets) fill(into []byte) error {
	_, err := io.ReadFull(p.from, into)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errHungUp
	}
	return err
}

// lines calls each for every packet up to the next flush.
func (p *packets) lines(each func(string) error) error {
	for {
		packet, err := p.next()
		if errors.Is(err, errFlush) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := each(strings.TrimSuffix(string(packet), "\n")); err != nil {
			return err
		}
	}
}

// copyPack writes the pack in the answer to a fetch. The acknowledgements before it say nothing that
// matters, since the request ended the negotiation.
func (p *packets) copyPack(to io.Writer) error {
	started := false
	for {
		if head, _ := p.from.Peek(lengthDigits); string(head) == "PACK" { // a server with no side band
			_, err := io.Copy(to, p.from)
			return err
		}
		packet, err := p.next()
		if errors.Is(err, errFlush) && started {
			return nil
		}
		if err != nil {
			return err
		}
		switch packet[0] {
		case bandData:
			started = true
			if _, err := to.Write(packet[1:]); err != nil {
				return err
			}
		case bandError:
			return serverSays(string(packet[1:]))
		case bandProgress:
		}
	}
}

// ErrRefused marks a server's own words for why it does not serve a request.
var ErrRefused = errors.New("the server says")

func serverSays(text string) error {
	const most = 300
	return fmt.Errorf("%w: %.*s", ErrRefused, most, strings.Join(strings.Fields(text), " "))
}
