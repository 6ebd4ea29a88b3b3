package selmodule

import (
	"encoding/binary"
	"errors"
	"fmt"

	"example.com/pullet/applier/internal/host"
)

// The numbers that start a policy package, and the module that is its first section.
const (
	packageMagic = 0xf97cff8f
	moduleMagic  = 0xf97cff8d
)

var errNoPackage = errors.New("it is not a compiled policy module")

func fileVersion(h *host.Host, path string) (string, error) {
	data, err := h.ReadFile(path)
	if err != nil {
		return "", err
	}
	version, err := packageVersion(data)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	return version, nil
}

// packageVersion reads a module's version from a .pp file. Its numbers are 32 bits, little-endian,
// and a string comes after its length.
func packageVersion(data []byte) (string, error) {
	short := false
	take := func(length uint64) []byte {
		if length > uint64(len(data)) {
			short = true
			return make([]byte, 4)
		}
		taken := data[:length]
		data = data[length:]
		return taken
	}
	number := func() uint64 { return uint64(binary.LittleEndian.Uint32(take(4))) }
	text := func() string { return string(take(number())) }

	magic, format, sections := number(), number(), number()
	take(4 * sections) // where each section starts
	if magic != packageMagic || format != 1 || number() != moduleMagic {
		return "", errNoPackage
	}
	text()      // "SE Linux Module"
	take(5 * 4) // the kind of policy, its format, its flags, and two counts of tables
	text()      // the module's name
	version := text()
	if short {
		return "", errNoPackage
	}
	return version, nil
}
