package pcore

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"time"

	"example.com/pullet/internal/ruby/rbregexp"
)

func regexpConstructor() *constructor {
	return &constructor{
		name:  "new_float", // Puppet's own slip, which users will have met
		forms: []string{"String $pattern, Boolean $escape?"},
		build: func(_ clock, _ int, args Array) (Value, error) {
			if Truthy(argument(args, 1)) {
				return NewRegexp(rbregexp.Escape(ToString(args[0])))
			}
			return NewRegexp(ToString(args[0]))
		},
	}
}

func binaryConstructor() *constructor {
	return &constructor{
		name: "new_Binary",
		aliases: []string{
			"ByteInteger = Integer[0, 255]", "Base64Format = Enum['%b', '%u', '%B', '%s', '%r']",
			"StringHash = Struct[{value => String, format => Optional[Base64Format]}]",
			"ArrayHash = Struct[{value => Array[ByteInteger]}]", "BinaryArgsHash = Variant[StringHash, ArrayHash]",
		},
		forms: []string{"String $str, Base64Format $format?", "Array[ByteInteger] $byte_array", "BinaryArgsHash $hash_args"},
		build: func(_ clock, form int, args Array) (Value, error) {
			if form == 2 {
				args = fieldsOf(args[0], "value", "format")
			}
			if bytes, ok := args[0].(Array); ok {
				return Binary(mapSlice(bytes, func(v Value) byte { return byte(v.(Integer)) })), nil
			}
			return decodeBinary(ToString(args[0]), ToString(argument(args, 1)))
		},
	}
}

func decodeBinary(text, format string) (Value, error) {
	encoding := base64.StdEncoding.Strict()
	switch format {
	case "%s", "%r":
		return Binary(text), nil
	case "%u":
		text = strings.NewReplacer("-", "+", "_", "/").Replace(text)
		if !strings.HasSuffix(text, "=") {
			encoding = encoding.WithPadding(base64.NoPadding)
		}
	case "%b":
		text, _, _ = strings.Cut(text, "=")
		text = strings.Map(func(r rune) rune {
			if r == '+' || r == '/' || r <= 'z' && r != '_' && isWordByte(byte(r)) {
				return r
			}
			return -1
		}, text)
		encoding = base64.RawStdEncoding
		if len(text)%4 == 1 {
			text = text[:len(text)-1]
		}
	}
	bytes, err := encoding.DecodeString(text)
	if err != nil || strings.ContainsAny(text, "\r\n") {
		return nil, errors.New("invalid base64")
	}
	return Binary(bytes), nil
}

const formatsAlias = "Formats = Variant[String[2], Array[String[2], 1]]"

func timestampConstructor() *constructor {
	return &constructor{
		name:    "new_timestamp",
		aliases: []string{formatsAlias},
		forms: []string{
			"", "Variant[Integer, Float] $seconds", "String[1] $string, Formats $format?, String[1] $timezone?",
			"Struct[{string => String[1], Optional[format] => Formats, Optional[timezone] => String[1]}] $hash_arg",
		},
		build: func(c clock, form int, args Array) (Value, error) {
			switch form {
			case 0:
				if c == nil {
					return NewTimestamp(time.Now()), nil
				}
				return NewTimestamp(c()), nil
			case 1:
				s, err := fromNumber(args[0])
				return Timestamp{s}, err
			case 3:
				args = fieldsOf(args[0], "string", "format", "timezone")
			}
			return parseTimestamp(ToString(args[0]), argument(args, 1), ToString(argument(args, 2)))
		},
	}
}

func timespanConstructor() *constructor {
	return &constructor{
		name:    "new_timespan",
		aliases: []string{formatsAlias},
		forms: []string{
			"Variant[Integer, Float] $seconds", "String[1] $string, Formats $format?",
			"Integer $days, Integer $hours, Integer $minutes, Integer $seconds, " +
				"Integer $milliseconds?, Integer $microseconds?, Integer $nanoseconds?",
			"Struct[{string => String[1], Optional[format] => Formats}] $hash_arg",
			"Struct[{Optional[negative] => Boolean, Optional[" + strings.Join(spanParts[:], "] => Integer, Optional[") + "] => Integer}] $hash_arg",
		},
		build: func(_ clock, form int, args Array) (Value, error) {
			switch form {
			case 0:
				s, err := fromNumber(args[0])
				return Timespan{s}, err
			case 2:
				return timespanOf(args, false)
			case 3:
				args = fieldsOf(args[0], "string", "format")
			case 4:
				named := args[0].(*Hash)
				parts := mapSlice(spanParts[:], func(name string) Value { return fieldOr(named, name, Integer(0)) })
				return timespanOf(parts, Truthy(fieldOr(named, "negative", Undef)))
			}
			return parseTimespan(ToString(args[0]), argument(args, 1))
		},
	}
}

func versionConstructor() *constructor {
	const number, parts = `(0|[1-9]\d*)`, `[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*`
	return &constructor{
		name: "new_Version",
		aliases: []string{
			"PositiveInteger = Integer[0]", `SemVerQualifier = Pattern[/\A` + parts + `\Z/]`,
			`SemVerPattern = Pattern[/\A` + number + `\.` + number + `\.` + number + `(?:-(` + parts + `))?(?:\+(` + parts + `))?\Z/]`,
			"SemVerHash = Struct[{major => PositiveInteger, minor => PositiveInteger, patch => PositiveInteger, " +
				"Optional[prerelease] => SemVerQualifier, Optional[build] => SemVerQualifier}]",
		},
		forms: []string{
			"SemVerPattern $str",
			"PositiveInteger $major, PositiveInteger $minor, PositiveInteger $patch, SemVerQualifier $prerelease?, SemVerQualifier $build?",
			"SemVerHash $hash_args",
		},
		build: func(_ clock, form int, args Array) (Value, error) {
			switch form {
			case 0:
				return ParseSemVer(ToString(args[0]))
			case 2:
				args = fieldsOf(args[0], "major", "minor", "patch", "prerelease", "build")
			}
			number := func(i int) int64 { return int64(args[i].(Integer)) }
			return &SemVer{number(0), number(1), number(2), ToString(argument(args, 3)), ToString(argument(args, 4))}, nil
		},
		refuse: func(args Array) error {
			if len(args) == 1 && is[String](args[0]) {
				return cannotConvert(args[0], "a SemVer")
			}
			return nil
		},
	}
}

func versionRangeConstructor() *constructor {
	const limit = "Variant[Default, SemVer]"
	return &constructor{
		name: "new_VersionRange",
		aliases: []string{
			"SemVerRangeString = String[1]",
			fmt.Sprintf("SemVerRangeHash = Struct[{min => %s, Optional[max] => %[1]s, Optional[exclude_max] => Boolean}]", limit),
		},
		forms: []string{"SemVerRangeString $str", limit + " $min, " + limit + " $max, Boolean $exclude_max?", "SemVerRangeHash $hash_args"},
		build: func(_ clock, form int, args Array) (Value, error) {
			switch form {
			case 0:
				return ParseSemVerRange(ToString(args[0]))
			case 2:
				args = fieldsOf(args[0], "min", "max", "exclude_max")
			}
			low, _ := args[0].(*SemVer)
			high, _ := args[1].(*SemVer)
			return rangeBetween(low, high, Truthy(argument(args, 2))), nil
		},
	}
}

func uriConstructor() *constructor {
	fields := "Optional[" + strings.Join(uriParts[:], "] => String[1], Optional[") + "] => String[1]"
	return &constructor{
		name:  "new_error", // Puppet's own slip, which users will have met
		forms: []string{"String[1] $uri", "Struct[{" + strings.Replace(fields, "[port] => String[1]", "[port] => Integer[0]", 1) + "}] $hash"},
		build: func(_ clock, form int, args Array) (Value, error) {
			if form == 1 {
				return uriFromParts(args[0].(*Hash))
			}
			return ParseURI(ToString(args[0]))
		},
	}
}

func stringConstructor() *constructor {
	return &constructor{
		name: "new_string",
		aliases: []string{
			`Format = Pattern[/^%([\s\[+#0{<(|-]*)([1-9][0-9]*)?(?:\.([0-9]+))?([a-zA-Z])$/]`,
			"ContainerFormat = Struct[{Optional[format] => Format, Optional[separator] => String, " +
				"Optional[separator2] => String, Optional[string_formats] => Hash[Type, Format]}]",
			"TypeMap = Hash[Type, Variant[Format, ContainerFormat]]", "Convertible = Any",
			"Formats = Variant[Default, String[1], TypeMap]",
		},
		forms: []string{"Convertible $from, Formats $string_formats?"},
		build: func(_ clock, _ int, args Array) (Value, error) {
			text, err := Format(args[0], argument(args, 1))
			return String(text), err
		},
	}
}
