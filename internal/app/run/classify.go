package run

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"example.com/pullet/compiler"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/puppet/psych"
	"example.com/pullet/internal/sys/proc"
)

// Classification is what an external node classifier says of a host.
type Classification struct {
	Classes     []compiler.Class
	Parameters  *pcore.Hash
	Environment string // "" leaves it to the host
}

// Classify runs a classifier, given as Puppet's external_nodes gives it, for a host.
// With no command the classification is empty.
func Classify(ctx context.Context, command, certname string) (Classification, error) {
	argv := strings.Fields(command)
	if len(argv) == 0 {
		return Classification{}, nil
	}
	result, err := proc.Run(ctx, proc.Command{Argv: append(argv, certname), Timeout: time.Minute})
	if err == nil && result.Code != 0 {
		err = fmt.Errorf("%s returned %d: %.500s", argv[0], result.Code, bytes.TrimSpace(result.Stderr))
	}
	if err != nil {
		return Classification{}, fmt.Errorf("Failed to find %s via exec: %w", certname, err)
	}
	c, err := parseClassification(&diag.Source{Path: "the output of " + argv[0], Text: string(result.Stdout)})
	if err != nil {
		return c, fmt.Errorf("Could not load external node results for %s: %w", certname, err)
	}
	return c, nil
}

func parseClassification(src *diag.Source) (Classification, error) {
	var c Classification
	node, err := psych.Load(src, psych.Options{Symbols: true})
	if err != nil {
		return c, err
	}
	top, ok := psych.Plain(node.Value).(*pcore.Hash)
	if !ok {
		return c, errors.New("the classifier must print a YAML hash with classes, parameters or environment")
	}
	for key, value := range top.All() {
		name := strings.TrimPrefix(pcore.ToString(key), ":")
		switch {
		case value == pcore.Undef:
		case name == "environment":
			c.Environment = strings.TrimPrefix(pcore.ToString(value), ":")
		case name == "parameters":
			c.Parameters, ok = value.(*pcore.Hash)
			if !ok {
				return c, fmt.Errorf("parameters must be a Hash, not %s", value.TypeName())
			}
		case name == "classes":
			if c.Classes, err = parseClasses(value); err != nil {
				return c, err
			}
		}
	}
	return c, nil
}

func parseClasses(value pcore.Value) ([]compiler.Class, error) {
	var classes []compiler.Class
	switch value := value.(type) {
	case pcore.String:
		classes = append(classes, compiler.Class{Name: string(value)})
	case pcore.Array:
		for _, name := range value {
			classes = append(classes, compiler.Class{Name: pcore.ToString(name)})
		}
	case *pcore.Hash:
		for name, given := range value.All() {
			parameters, ok := given.(*pcore.Hash)
			list, isList := given.(pcore.Array)
			empty := given == pcore.Undef || given == pcore.String("") || isList && len(list) == 0
			if !ok && !empty {
				return nil, fmt.Errorf("the parameters of class %s must be a Hash, not %s", pcore.ToString(name), given.TypeName())
			}
			classes = append(classes, compiler.Class{Name: pcore.ToString(name), Parameters: parameters})
		}
	default:
		return nil, fmt.Errorf("classes must be an Array or a Hash, not %s", value.TypeName())
	}
	return classes, nil
}
