package syntax

// Token is a kind of token. The exported ones are the operators that trees hold.
type Token uint8

// The tokens.
const (
	eof Token = iota

	In
	Match
	NoMatch
	Times
	Divide
	Modulo
	Plus
	Minus
	ShiftLeft
	ShiftRight
	Equal
	NotEqual
	Less
	LessEqual
	Greater
	GreaterEqual
	And
	Or
	Not
	Assign
	plusAssign
	minusAssign
	Before
	Notify
	Require
	Subscribe

	question
	dot
	comma
	colon
	semicolon
	pipe
	at
	atAt
	fatArrow
	plusArrow
	lparen
	lineParen // a parenthesis that starts its line, and so is no call
	rparen
	lbracket
	listStart // a bracket after a space, and so no access
	rbracket
	lbrace
	rbrace
	lcollect
	rcollect
	llcollect
	rrcollect

	kwAttr
	kwCase
	kwClass
	kwDefault
	kwDefine
	kwElse
	kwElsif
	kwFunction
	kwIf
	kwInherits
	kwNode
	kwPrivate
	kwType
	kwUndef
	kwUnless

	boolean
	name
	word
	typeName
	variable
	number
	regexp
	quoted
	quoteStart // the text before the first interpolation
	quoteMiddle
	quoteEnd
	heredoc
	renderText
	renderStart
	renderEnd
	other
	broken // the lexer's error
)

var operators = [...]string{
	In: "in", Match: "=~", NoMatch: "!~", Times: "*", Divide: "/", Modulo: "%", Plus: "+", Minus: "-",
	ShiftLeft: "<<", ShiftRight: ">>", Equal: "==", NotEqual: "!=", Less: "<", LessEqual: "<=",
	Greater: ">", GreaterEqual: ">=", And: "and", Or: "or", Not: "!",
	Assign: "=", plusAssign: "+=", minusAssign: "-=", Before: "->", Notify: "~>", Require: "<-", Subscribe: "<~",
}

// String gives an operator as it is written.
func (t Token) String() string {
	if int(t) < len(operators) {
		return operators[t]
	}
	return ""
}

func (t Token) keyword() bool { return kwAttr <= t && t <= kwUnless || t == And || t == Or || t == In }

type token struct {
	kind Token
	Pos
	text string
}

func keyword(text string) Token {
	switch text {
	case "and":
		return And
	case "attr":
		return kwAttr
	case "case":
		return kwCase
	case "class":
		return kwClass
	case "default":
		return kwDefault
	case "define":
		return kwDefine
	case "else":
		return kwElse
	case "elsif":
		return kwElsif
	case "function":
		return kwFunction
	case "if":
		return kwIf
	case "in":
		return In
	case "inherits":
		return kwInherits
	case "node":
		return kwNode
	case "or":
		return Or
	case "private":
		return kwPrivate
	case "true", "false":
		return boolean
	case "type":
		return kwType
	case "undef":
		return kwUndef
	case "unless":
		return kwUnless
	}
	return name
}

// punctuation finds the longest operator that text starts with.
func punctuation(text string) (Token, int) {
	if len(text) >= 3 {
		switch text[:3] {
		case "<<|":
			return llcollect, 3
		case "|>>":
			return rrcollect, 3
		}
	}
	if len(text) >= 2 {
		if kind := pair(text[:2]); kind != other {
			return kind, 2
		}
	}
	return single[text[0]&127], 1
}

var single = [128]Token{
	'.': dot, ',': comma, ':': colon, ';': semicolon, '?': question, '|': pipe, '@': at,
	'(': lparen, ')': rparen, '[': lbracket, ']': rbracket, '{': lbrace, '}': rbrace,
	'*': Times, '/': Divide, '%': Modulo, '+': Plus, '-': Minus, '<': Less, '>': Greater, '!': Not, '=': Assign,
}

func pair(text string) Token {
	switch text {
	case "=>":
		return fatArrow
	case "==":
		return Equal
	case "=~":
		return Match
	case "!=":
		return NotEqual
	case "!~":
		return NoMatch
	case "+=":
		return plusAssign
	case "+>":
		return plusArrow
	case "-=":
		return minusAssign
	case "->":
		return Before
	case "~>":
		return Notify
	case "<-":
		return Require
	case "<~":
		return Subscribe
	case "<<":
		return ShiftLeft
	case "<=":
		return LessEqual
	case "<|":
		return lcollect
	case ">>":
		return ShiftRight
	case ">=":
		return GreaterEqual
	case "|>":
		return rcollect
	case "@@":
		return atAt
	}
	return other
}
