package record

import (
	"fmt"
	"hash/maphash"
	"math"

	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/mesh/internal/wire"
)

// Host is the body of a KindHost record. Its parts stay encoded until a query reads them.
type Host struct {
	Environment string
	Exports     []Export
	inventory   string
}

// Export is one exported resource, still encoded.
type Export struct {
	Type string
	Raw  string
}

// Inventory is what a host says of itself, for puppetdb_query.
type Inventory struct {
	Classes   []string
	FactNames []string // the dotted paths that Facts would hold if the host had them
	Facts     *pcore.Hash
	Trusted   *pcore.Hash
}

// EncodeHost makes the body of a KindHost record.
func EncodeHost(environment string, exports []catalog.Export, inventory Inventory) (string, error) {
	var w wire.Writer
	w.Text(1, environment)
	for _, e := range exports {
		raw, err := encodeExport(e)
		if err != nil {
			return "", fmt.Errorf("%s cannot be exported: %w", e.Ref, err)
		}
		w.Text(2, raw)
	}
	raw, err := encodeInventory(inventory)
	if err != nil {
		return "", fmt.Errorf("facts cannot be published: %w", err)
	}
	w.Text(3, raw)
	return string(w), nil
}

// DecodeHost undoes EncodeHost. It checks every part, so reading one later cannot fail.
func DecodeHost(body string) (*Host, error) {
	h := &Host{}
	err := wire.Read(body, func(f wire.Field) error {
		switch f.Tag {
		case 1:
			h.Environment = f.Text
		case 2:
			e, err := DecodeExport(f.Text)
			h.Exports = append(h.Exports, Export{e.Type, f.Text})
			return err
		case 3:
			h.inventory = f.Text
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	_, err = decodeInventory(h.inventory, false)
	return h, err
}

func encodeExport(e catalog.Export) (string, error) {
	params, err := wire.EncodeValue(e.Params)
	var w wire.Writer
	w.Text(1, e.Type)
	w.Text(2, e.Title)
	for _, tag := range e.Tags {
		w.Text(3, tag)
	}
	w.Text(4, params)
	w.Text(5, e.File)
	w.Uint(6, uint64(e.Line))
	return string(w), err
}

// DecodeExport reads Export.Raw. The caller fills in Host and Environment.
func DecodeExport(raw string) (e catalog.Export, err error) {
	var params string
	var tags [16]string
	found := tags[:0]
	err = wire.Read(raw, func(f wire.Field) error {
		switch f.Tag {
		case 1:
			e.Type = f.Text
		case 2:
			e.Title = f.Text
		case 3:
			found = append(found, f.Text)
		case 4:
			params = f.Text
		case 5:
			e.File = f.Text
		case 6:
			e.Line = int(min(f.Uint, math.MaxInt32))
		}
		return nil
	})
	if err != nil || e.Type == "" {
		return e, wire.ErrMalformed
	}
	e.Tags = append(e.Tags, found...)
	e.Params, err = wire.DecodeHash(params)
	return e, err
}

// HashExport adds an export to h, all but its position, which changes nothing that is applied.
func HashExport(h *maphash.Hash, raw string) {
	_ = wire.Read(raw, func(f wire.Field) error {
		if f.Tag < 5 {
			maphash.WriteComparable(h, f)
		}
		return nil
	})
}

func encodeInventory(inventory Inventory) (string, error) {
	var w wire.Writer
	for _, class := range inventory.Classes {
		w.Text(1, class)
	}
	for _, name := range inventory.FactNames {
		w.Text(2, name)
	}
	facts, err := wire.EncodeValue(inventory.Facts)
	if err != nil {
		return "", err
	}
	w.Text(3, facts)
	trusted, err := wire.EncodeValue(inventory.Trusted)
	w.Text(4, trusted)
	return string(w), err
}

// Inventory decodes the host's facts and, if asked, its classes, which are the bulk of it.
func (h *Host) Inventory(classes bool) Inventory {
	inventory, _ := decodeInventory(h.inventory, classes) // DecodeHost checked it
	return inventory
}

func decodeInventory(raw string, classes bool) (inventory Inventory, err error) {
	err = wire.Read(raw, func(f wire.Field) (err error) {
		switch f.Tag {
		case 1:
			if classes {
				inventory.Classes = append(inventory.Classes, f.Text)
			}
		case 2:
			inventory.FactNames = append(inventory.FactNames, f.Text)
		case 3:
			inventory.Facts, err = wire.DecodeHash(f.Text)
		case 4:
			inventory.Trusted, err = wire.DecodeHash(f.Text)
		}
		return err
	})
	return inventory, err
}
