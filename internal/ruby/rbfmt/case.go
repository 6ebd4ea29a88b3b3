package rbfmt

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
)

func isASCII(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r >= utf8.RuneSelf })
}

// Upcase is String#upcase, in which one letter may become two.
func Upcase(s string) string {
	if isASCII(s) {
		return strings.ToUpper(s)
	}
	return cases.Upper(language.Und).String(s)
}

// Downcase is String#downcase.
func Downcase(s string) string {
	if isASCII(s) {
		return strings.ToLower(s)
	}
	return cases.Lower(language.Und, cases.HandleFinalSigma(false)).String(s)
}

// Capitalize is String#capitalize.
func Capitalize(s string) string {
	_, size := utf8.DecodeRuneInString(s)
	if size <= 1 {
		return Upcase(s[:size]) + Downcase(s[size:])
	}
	return cases.Title(language.Und).String(s[:size]) + Downcase(s[size:])
}

// LStrip is String#lstrip.
func LStrip(s string) string { return strings.TrimLeft(s, spaces+"\x00") }

// RStrip is String#rstrip.
func RStrip(s string) string { return strings.TrimRight(s, spaces+"\x00") }

// Strip is String#strip.
func Strip(s string) string { return LStrip(RStrip(s)) }
