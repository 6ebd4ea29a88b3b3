package facts

import (
	"slices"
	"strings"

	"example.com/pullet/internal/puppet/pcore"
)

// unwrap takes off what a command to PuppetDB, an old cache or a query for one field puts around a document.
func unwrap(document *pcore.Hash) *pcore.Hash {
	for _, envelope := range [][2]string{{"command", "payload"}, {"document_type", "data"}} {
		_, marked := textField(document, envelope[0])
		if inner, ok := hashField(document, envelope[1]); marked && ok {
			return inner
		}
	}
	for _, only := range []string{"values", "facts"} {
		if inner, ok := hashField(document, only); ok && document.Len() == 1 && looksLikeFacts(inner) {
			return inner
		}
	}
	return document
}

func looksLikeFacts(h *pcore.Hash) bool {
	os, _ := hashField(h, "os")
	_, hasFamily := os.Field("family")
	_, hasVersion := h.Field("facterversion")
	return hasFamily || hasVersion
}

// whyNotFacts says what else a hash is, or gives "". Taken for a host's facts, it would let any code pass that asks about them.
func whyNotFacts(h *pcore.Hash) string {
	if looksLikeFacts(h) {
		return ""
	}
	_, named := textField(h, "certname")
	for _, e := range h.Entries() {
		key := pcore.ToString(e.Key)
		ofAnotherAnswer := strings.HasPrefix(key, "facts.") || slices.Contains([]string{"facts_timestamp", "edges", "resources", "resource_events"}, key)
		if named && ofAnotherAnswer {
			return "it has '" + key + "', so it is PuppetDB's answer to another query than one for inventory, factsets or facts"
		}
		holdsFacts := pcore.Holds(e.Value, func(v pcore.Value) bool {
			inner, isHash := v.(*pcore.Hash)
			return isHash && looksLikeFacts(inner)
		})
		if holdsFacts {
			return "the facts lie under '" + key + "', and not at the top. Save each host's by themselves"
		}
	}
	return ""
}
