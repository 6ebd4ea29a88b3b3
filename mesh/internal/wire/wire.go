// Package wire owns the binary encoding of records and frames: numbered fields in
// Protocol Buffers' layout, so that a reader skips those it does not know.
//
// It reads from strings, and what it returns shares their memory. A record is
// thus held once, however many exports are read from it.
package wire

import (
	"encoding/binary"
	"errors"
)

// ErrMalformed marks bytes that no Writer produced.
var ErrMalformed = errors.New("malformed")

const (
	numberField = 0
	textField   = 2
)

// Writer builds a message.
type Writer []byte

// Uint adds a number, unless it is zero.
func (w *Writer) Uint(tag int, n uint64) {
	if n != 0 {
		*w = binary.AppendUvarint(binary.AppendUvarint(*w, uint64(tag)<<3|numberField), n)
	}
}

// Bool adds a flag, if it is set.
func (w *Writer) Bool(tag int, b bool) {
	if b {
		w.Uint(tag, 1)
	}
}

// Text adds a string or a nested message, unless it is empty.
func (w *Writer) Text(tag int, s string) {
	if s != "" {
		*w = AppendText(binary.AppendUvarint(*w, uint64(tag)<<3|textField), s)
	}
}

// AppendText appends s after its length.
func AppendText(b []byte, s string) []byte {
	return append(binary.AppendUvarint(b, uint64(len(s))), s...)
}

// Field is one field of a message. Either Uint or Text is set.
type Field struct {
	Tag  int
	Uint uint64
	Text string
}

// Read calls visit with each field of message, until one is malformed or visit fails.
func Read(message string, visit func(Field) error) error {
	for message != "" {
		head, rest, ok := cutUint(message)
		if !ok || head >= 1<<31 {
			return ErrMalformed
		}
		f := Field{Tag: int(head >> 3)}
		switch head & 7 {
		case numberField:
			f.Uint, message, ok = cutUint(rest)
		case textField:
			f.Text, message, ok = CutText(rest)
		default:
			ok = false
		}
		if !ok {
			return ErrMalformed
		}
		if err := visit(f); err != nil {
			return err
		}
	}
	return nil
}

// CutText undoes AppendText.
func CutText(s string) (text, rest string, ok bool) {
	n, rest, ok := cutUint(s)
	if !ok || n > uint64(len(rest)) {
		return "", "", false
	}
	return rest[:n], rest[n:], true
}

func cutUint(s string) (n uint64, rest string, ok bool) {
	for i := range min(len(s), binary.MaxVarintLen64) {
		n |= uint64(s[i]&0x7f) << (7 * i)
		if s[i] < 0x80 {
			return n, s[i+1:], true
		}
	}
	return 0, "", false
}
