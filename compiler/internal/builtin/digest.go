package builtin

import (
	"cmp"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"math/big"
	"strconv"
	"strings"

	"example.com/pullet/compiler/internal/call"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/ruby/rbfmt"
	"example.com/pullet/internal/ruby/rbrand"
)

var digestFuncs = []Func{
	{Name: "md5", Params: "Any $text", Legacy: true, Run: algorithm("md5").digest},
	{Name: "sha1", Params: "Any $text", Legacy: true, Run: algorithm("sha1").digest},
	{Name: "sha256", Params: "Any $text", Legacy: true, Run: algorithm("sha256").digest},
	{Name: "digest", Params: "Any $text", Legacy: true, Run: func(c *call.Call, args []pcore.Value) (pcore.Value, error) {
		chosen, _ := c.Scope.World().Settings["digest_algorithm"].(pcore.String)
		return algorithm(cmp.Or(chosen, "sha256")).digest(c, args)
	}},
	{Name: "fqdn_rand", Params: "Any $max, Any *$seed_and_downcase", Legacy: true, Run: fqdnRand},
}

func notAString(v pcore.Value) error {
	return fmt.Errorf("no implicit conversion of %s into String", v.TypeName())
}

type algorithm string

func (a algorithm) digest(_ *call.Call, args []pcore.Value) (pcore.Value, error) {
	s, ok := args[0].(pcore.String)
	if !ok {
		return nil, notAString(args[0])
	}
	start, ok := map[algorithm]func() hash.Hash{
		"md5": md5.New, "sha1": sha1.New, "sha224": sha256.New224, "sha256": sha256.New,
		"sha384": sha512.New384, "sha512": sha512.New,
	}[a]
	if !ok {
		return nil, fmt.Errorf("unknown digest algorithm '%s'", a)
	}
	h := start()
	h.Write([]byte(s))
	return pcore.String(hex.EncodeToString(h.Sum(nil))), nil
}

// fqdnRand must give the number that Puppet gave, or every splayed cron job would move.
func fqdnRand(c *call.Call, args []pcore.Value) (pcore.Value, error) {
	limit, err := leadingInteger(args[0])
	if err != nil {
		return nil, err
	}
	if limit <= 0 {
		return nil, fmt.Errorf("invalid argument - %d: the maximum of fqdn_rand() must be above zero", limit)
	}
	facts, _ := c.Scope.Var("::facts")
	fqdn, err := dig(facts, pcore.Strings([]string{"networking", "fqdn"}))
	if err != nil {
		return nil, err
	}
	if pcore.Truthy(optional(args, 2)) {
		fqdn = pcore.String(rbfmt.Downcase(text(fqdn)))
	}
	seed := md5.Sum([]byte(join(pcore.Array{fqdn, pcore.Integer(limit), optional(args, 1)}, ":")))
	return pcore.Integer(rbrand.New(new(big.Int).SetBytes(seed[:])).Intn(limit)), nil
}

// leadingInteger is Ruby's to_i, which reads as many figures as a String starts with.
func leadingInteger(v pcore.Value) (int64, error) {
	switch v := v.(type) {
	case pcore.Integer:
		return int64(v), nil
	case pcore.Float:
		return int64(v), nil
	case pcore.String:
		s := strings.TrimSpace(string(v))
		rest := strings.TrimLeft(strings.TrimLeft(s, "+-"), "0123456789_")
		n, err := strconv.ParseInt(strings.ReplaceAll(s[:len(s)-len(rest)], "_", ""), 10, 64)
		if errors.Is(err, strconv.ErrRange) {
			return 0, fmt.Errorf("%s is outside of the range of a Puppet Integer", s)
		}
		return n, nil
	}
	return 0, fmt.Errorf("fqdn_rand() needs a number: undefined method `to_i' for an instance of %s", v.TypeName())
}
