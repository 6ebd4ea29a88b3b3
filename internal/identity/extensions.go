package identity

import (
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"fmt"
	"strconv"
	"strings"

	"example.com/pullet/internal/sys/strictyaml"
)

// The arcs under which Puppet's extensions stand.
const (
	registeredArc    = "1.3.6.1.4.1.34380.1.1."
	privateArc       = "1.3.6.1.4.1.34380.1.2."
	authorizationArc = "1.3.6.1.4.1.34380.1.3."
)

// MappingFile is the name that Puppet gives a site's own OID mapping.
const MappingFile = "custom_trusted_oid_mapping.yaml"

// Names is a site's own short names, by OID. Nil has only Puppet's.
type Names map[string]string

// puppetNames gives the short names that Puppet registers, by OID.
func puppetNames() Names {
	const inOrder = `uuid instance_id image_name preshared_key cost_center product project application service employee
		created_by environment role software_version department cluster provisioner region datacenter zone network
		securitypolicy cloudplatform apptier hostname owner`
	names := Names{
		authorizationArc + "1": "pp_authorization", authorizationArc + "2": "pp_auth_auto_renew",
		authorizationArc + "13": "pp_auth_role", authorizationArc + "39": "pp_cli_auth",
	}
	for i, name := range strings.Fields(inOrder) {
		names[registeredArc+strconv.Itoa(i+1)] = "pp_" + name
	}
	return names
}

// ParseNames reads a custom_trusted_oid_mapping.yaml. file names it in errors.
func ParseNames(file string, data []byte) (Names, error) {
	var written struct {
		Mapping map[string]struct {
			Short string `yaml:"shortname"`
			Long  string `yaml:"longname"`
		} `yaml:"oid_mapping"`
	}
	if err := strictyaml.Decode(file, data, &written); err != nil {
		return nil, err
	}
	names := Names{}
	for oid, entry := range written.Mapping {
		if _, err := x509.ParseOID(oid); err != nil {
			return nil, fmt.Errorf("%s: %q is not an OID, such as %s1", file, oid, privateArc)
		}
		if entry.Short == "" {
			return nil, fmt.Errorf("%s: %s has no shortname", file, oid)
		}
		names[oid] = entry.Short
	}
	return names, nil
}

// OID gives the OID of a short name, or of an OID's own text.
func (n Names) OID(name string) (asn1.ObjectIdentifier, error) {
	text := name
	for _, names := range []Names{n, puppetNames()} {
		for oid, short := range names {
			if short == name {
				text = oid
			}
		}
	}
	var oid asn1.ObjectIdentifier
	for part := range strings.SplitSeq(text, ".") {
		number, err := strconv.ParseUint(part, 10, 31)
		if err != nil {
			return nil, fmt.Errorf("%q is neither an OID nor a short name such as pp_role; a site's own names need its %s", name, MappingFile)
		}
		oid = append(oid, int(number))
	}
	return oid, nil
}

// IsPuppets reports whether an extension shows in $trusted.
func IsPuppets(oid asn1.ObjectIdentifier) bool {
	text := oid.String()
	return strings.HasPrefix(text, registeredArc) || strings.HasPrefix(text, privateArc) || Authorizes(oid)
}

// Authorizes reports whether an extension gives rights on a Puppet Server.
func Authorizes(oid asn1.ObjectIdentifier) bool {
	return strings.HasPrefix(oid.String(), authorizationArc)
}

// ExtensionsOf gives those of a certificate's or a request's extensions that show in $trusted, in their order.
func ExtensionsOf(all []pkix.Extension, site Names) []Extension {
	puppets := puppetNames()
	extensions := []Extension{}
	for _, e := range all {
		if !IsPuppets(e.Id) {
			continue
		}
		name := e.Id.String()
		if short, registered := puppets[name]; registered {
			name = short
		} else if short, mapped := site[name]; mapped {
			name = short
		}
		extensions = append(extensions, Extension{name, textOf(e.Value)})
	}
	return extensions
}

// textOf decodes an extension's value. Old Puppet CAs wrote the text bare, with no ASN.1 around it.
func textOf(value []byte) string {
	var text string
	if rest, err := asn1.Unmarshal(value, &text); err == nil && len(rest) == 0 {
		return text
	}
	var octets []byte
	if rest, err := asn1.Unmarshal(value, &octets); err == nil && len(rest) == 0 {
		return string(octets)
	}
	return string(value)
}
