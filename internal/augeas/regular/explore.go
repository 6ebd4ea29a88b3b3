package regular

// Words lists all that e matches, if that is no more than limit texts.
func (e *Expr) Words(limit int) (words []string, ok bool) {
	type prefix struct {
		text string
		rest *Expr
	}
	// An endless language outgrows this long before it costs much.
	const mostPrefixes = 500
	queue := []prefix{{"", e}}
	for i := 0; i < len(queue); i++ {
		p := queue[i]
		if p.rest.nullable {
			words = append(words, p.text)
		}
		if len(words) > limit || len(queue) > mostPrefixes {
			return nil, false
		}
		for b := range 256 {
			if next := p.rest.step(byte(b)); next.op != opNothing {
				queue = append(queue, prefix{p.text + string([]byte{byte(b)}), next})
			}
		}
	}
	return words, true
}

// pair is two expressions that have read the same text.
type pair struct{ a, b *Expr }

// reach gives every pair that one byte or more leads to from starts, with a text that leads there.
func reach(starts []pair, texts []string) (found []pair, foundTexts []string) {
	seen := map[pair]bool{}
	expand := func(from pair, text string) {
		untried := from.a.first.intersection(from.b.first)
		for b, ok := untried.lowest(); ok; b, ok = untried.lowest() {
			left, right := from.a.derive(b), from.b.derive(b)
			untried = untried.intersection(left.on.intersection(right.on).complement())
			next := pair{left.to, right.to}
			if next.a.op != opNothing && next.b.op != opNothing && !seen[next] && len(seen) < maxExprs {
				seen[next] = true
				found = append(found, next)
				foundTexts = append(foundTexts, text+string([]byte{b}))
			}
		}
	}
	for i, start := range starts {
		expand(start, texts[i])
	}
	for i := 0; i < len(found); i++ {
		expand(found[i], foundTexts[i])
	}
	return found, foundTexts
}

// firstCommon finds a text that ends both sides of one of starts, after the text that led to it.
func firstCommon(starts []pair, texts []string) (string, bool) {
	later, laterTexts := reach(starts, texts)
	texts = append(texts, laterTexts...)
	for i, p := range append(starts, later...) {
		if p.a.nullable && p.b.nullable {
			return texts[i], true
		}
	}
	return "", false
}

// Overlap finds a text that both a and b match.
func Overlap(a, b *Expr) (example string, found bool) {
	return firstCommon([]pair{{a, b}}, []string{""})
}

// Ambiguity finds a text that can be divided between head and tail in two ways.
// Such a text has a middle that may either end head's part or begin tail's.
func Ambiguity(head, tail *Expr) (example string, found bool) {
	states, stateTexts := reach([]pair{{head, head}}, []string{""})
	states, stateTexts = append(states, pair{head, head}), append(stateTexts, "")
	var beforeMiddle []pair
	var beforeTexts []string
	for i, state := range states {
		if state.a.nullable {
			beforeMiddle = append(beforeMiddle, pair{state.a, tail})
			beforeTexts = append(beforeTexts, stateTexts[i])
		}
	}
	inMiddle, middleTexts := reach(beforeMiddle, beforeTexts)
	var afterMiddle []pair
	var afterTexts []string
	for i, state := range inMiddle {
		if state.a.nullable {
			afterMiddle = append(afterMiddle, pair{tail, state.b})
			afterTexts = append(afterTexts, middleTexts[i])
		}
	}
	return firstCommon(afterMiddle, afterTexts)
}
