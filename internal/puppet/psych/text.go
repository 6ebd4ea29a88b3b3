package psych

import (
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"syscall"
	"unicode/utf16"
	"unicode/utf8"

	"example.com/pullet/internal/diag"
)

// ReadFile reads a data file, and refuses one that is past MaxSize.
func ReadFile(path string) (*diag.Source, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	var text strings.Builder
	if info, err := f.Stat(); err == nil && info.IsDir() {
		return nil, &os.PathError{Op: "read", Path: path, Err: syscall.EISDIR}
	} else if err == nil {
		text.Grow(int(min(info.Size(), MaxSize)))
	}
	buffer := readBuffers.Get().(*[8192]byte)
	defer readBuffers.Put(buffer)
	if _, err := io.CopyBuffer(&text, io.LimitReader(f, MaxSize+1), buffer[:]); err != nil {
		return nil, err
	}
	if text.Len() > MaxSize {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", path, MaxSize>>20)
	}
	return &diag.Source{Path: path, Text: text.String()}, nil
}

var readBuffers = sync.Pool{New: func() any { return new([8192]byte) }}

// decode returns src as UTF-8 with no byte-order mark.
func decode(src *diag.Source) (*diag.Source, error) {
	text := src.Text
	switch {
	case len(text) > MaxSize:
		return nil, diag.Errorf(diag.At(src.Path, 0), "the text is larger than the limit of %d MiB", MaxSize>>20)
	case strings.HasPrefix(text, "\ufeff"):
		src = &diag.Source{Path: src.Path, Text: text[3:]}
	case strings.HasPrefix(text, "\xff\xfe"):
		src = &diag.Source{Path: src.Path, Text: fromUTF16(text[2:], binary.LittleEndian)}
	case strings.HasPrefix(text, "\xfe\xff"):
		src = &diag.Source{Path: src.Path, Text: fromUTF16(text[2:], binary.BigEndian)}
	}
	if utf8.ValidString(src.Text) {
		return src, nil
	}
	at := 0
	for {
		r, size := utf8.DecodeRuneInString(src.Text[at:])
		if r == utf8.RuneError && size <= 1 {
			break
		}
		at += size
	}
	err := diag.Errorf(position(src, at), "invalid UTF-8 octet sequence, leading with 0x%02X", src.Text[at])
	err.Hint = "Save the file as UTF-8."
	return nil, err
}

func fromUTF16(text string, order binary.ByteOrder) string {
	raw, units := []byte(text), make([]uint16, len(text)/2)
	for i := range units {
		units[i] = order.Uint16(raw[2*i:])
	}
	return string(utf16.Decode(units))
}

// position turns a byte offset into a line and column.
func position(src *diag.Source, offset int) diag.Pos {
	before := src.Text[:offset]
	line := before[strings.LastIndexByte(before, '\n')+1:]
	return diag.Pos{Src: src, Line: int32(strings.Count(before, "\n") + 1), Col: int32(utf8.RuneCountInString(line) + 1)}
}
