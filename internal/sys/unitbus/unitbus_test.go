package unitbus

import (
	"bufio"
	"encoding/binary"
	"io"
	"net"
	"strings"
	"testing"

	"github.com/godbus/dbus/v5"
)

// serveDrowsily answers a question only once another message follows it, as a busy systemd does.
func serveDrowsily(conn net.Conn) error {
	in := bufio.NewReader(conn)
	for line := ""; line != "BEGIN\r\n"; {
		var err error
		if line, err = in.ReadString('\n'); err != nil {
			return err
		}
		reply := map[string]string{"AUTH": "REJECTED EXTERNAL\r\n", "NEGOTIATE_UNIX_FD": "ERROR\r\n"}[strings.Trim(line, "\x00\r\n")]
		if strings.HasPrefix(line, "AUTH EXTERNAL") {
			reply = "OK 0123456789abcdef0123456789abcdef\r\n"
		}
		if _, err := io.WriteString(conn, reply); err != nil {
			return err
		}
	}
	question, err := dbus.DecodeMessage(in)
	if err != nil {
		return err
	}
	if _, err := dbus.DecodeMessage(in); err != nil {
		return err
	}
	answer := dbus.Message{Type: dbus.TypeMethodReply, Body: []any{"enabled"}, Headers: map[dbus.HeaderField]dbus.Variant{
		dbus.FieldReplySerial: dbus.MakeVariant(question.Serial()), dbus.FieldSignature: dbus.MakeVariant(dbus.SignatureOf("")),
	}}
	if err := answer.EncodeTo(conn, binary.LittleEndian); err != nil {
		return err
	}
	_, _ = io.Copy(io.Discard, in) // until the caller hangs up
	return nil
}

func TestQuestionLeftInTheBufferIsStillAnswered(t *testing.T) {
	path := t.TempDir() + "/s"
	listener, err := net.Listen("unix", path)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	served := make(chan error, 1)
	go func() {
		conn, err := listener.Accept()
		if err == nil {
			err = serveDrowsily(conn)
			_ = conn.Close()
		}
		served <- err
	}()
	conn, err := Dial(path)
	if err != nil {
		t.Fatal(err)
	}
	answer := conn.FileState("a.service")
	conn.Close()
	if err := <-served; err != nil || answer != "enabled" {
		t.Errorf("the answer is %q (%v)", answer, err)
	}
}
