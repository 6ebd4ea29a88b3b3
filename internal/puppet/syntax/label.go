package syntax

import "strings"

// Label names the kind of an expression as Puppet's messages do.
func Label(n Node) string {
	switch n := n.(type) {
	case *String:
		return "String"
	case *Integer:
		return "Literal Integer"
	case *Float:
		return "Literal Float"
	case *Boolean:
		return "Boolean"
	case *Undef:
		return "'undef' expression"
	case *Default:
		return "'default' expression"
	case *Regexp:
		return "Regular Expression"
	case *Name:
		return "Name"
	case *TypeName:
		return "Type-Name"
	case *Array:
		return "Array Expression"
	case *Hash:
		return "Hash Expression"
	case *Variable:
		return "Variable"
	case *Interpolation:
		return "Double Quoted String"
	case *Heredoc:
		return "'@(" + n.Syntax + ")' expression"
	case *Paren:
		return "Parenthesized Expression"
	case *Unary:
		switch n.Op {
		case Not:
			return "'not' expression"
		case Minus:
			return "Unary Minus"
		}
		return "Unfold"
	case *Binary:
		return "'" + n.Op.String() + "' expression"
	case *Assignment:
		return "'" + n.Op.String() + "' expression"
	case *Relationship:
		return "'" + n.Op.String() + "' expression"
	case *Access:
		return "'[]' expression"
	case *Call:
		if n.Method {
			return "Method call"
		}
		return "Function Call"
	case *Lambda:
		return "Lambda"
	case *If:
		if n.Unless {
			return "'unless' Statement"
		}
		return "'if' statement"
	case *Case:
		return "'case' statement"
	case *Selector:
		return "Selector Expression"
	case *Block:
		return "Block Expression"
	case *Text:
		return "Epp Text"
	case *Render:
		return "Epp Interpolated Expression"
	case *Resource:
		return "Resource Statement"
	case *Defaults:
		return "Resource Defaults Expression"
	case *Override:
		return "Resource Override"
	case *Collector:
		if n.Exported {
			return "Exported Query"
		}
		return "Virtual Query"
	case *Class:
		return "Host Class Definition"
	case *Define:
		return "'define' expression"
	case *Function:
		return "Function Definition"
	case *NodeDef:
		return "Node Definition"
	case *TypeAlias:
		return "Type Alias"
	case *TypeMapping:
		if n.Runtime == nil {
			return "Type Definition"
		}
		return "Type Mapping"
	}
	return "Expression"
}

// Article puts "a" or "an" before a label.
func Article(label string) string {
	if word := strings.TrimLeft(label, `'"`); word != "" && strings.Contains("aeiouyAEIOUY", word[:1]) {
		return "an " + label
	}
	return "a " + label
}

func aLabel(n Node) string { return Article(Label(n)) }

// upperLabel is aLabel for the start of a sentence.
func upperLabel(n Node) string { return "A" + aLabel(n)[1:] }
