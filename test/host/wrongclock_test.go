package host

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"os"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// withClockOff gives a copy of the host's program whose wall clock is wrong by so much. The machine's is left alone.
// Go's time.Now adds one constant, the seconds from 1885 to 1970, and the copy has another in its place.
func (h *host) withClockOff(by time.Duration) string {
	h.Helper()
	if runtime.GOARCH != "amd64" {
		h.Skip("only amd64 has that constant in one piece")
	}
	const epoch = 2682288000
	word := func(n int64) []byte { return binary.LittleEndian.AppendUint32(nil, uint32(n)) }
	code, err := os.ReadFile(h.binary)
	h.check(err)
	now := h.function(code, "time.Now")
	if found := bytes.Count(now, word(epoch)); found != 1 {
		h.Fatalf("time.Now has its constant %d times", found)
	}
	copy(now[bytes.Index(now, word(epoch)):], word(epoch+int64(by.Seconds())))

	// A child that another test forks meanwhile would hold the file open, and so keep it from running.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	name := "pullet" + by.String()
	h.check(os.WriteFile(h.path(name), code, 0o700))
	return h.path(name)
}

// function gives the part of a program that holds one function's instructions.
func (h *host) function(program []byte, name string) []byte {
	h.Helper()
	file, err := elf.NewFile(bytes.NewReader(program))
	h.check(err)
	symbols, err := file.Symbols()
	h.check(err)
	i := slices.IndexFunc(symbols, func(s elf.Symbol) bool { return s.Name == name })
	if i < 0 {
		h.Fatalf("the program has no %s", name)
	}
	section := file.Sections[symbols[i].Section]
	start := symbols[i].Value - section.Addr + section.Offset
	return program[start : start+symbols[i].Size]
}
