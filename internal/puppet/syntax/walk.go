package syntax

// Children calls visit for each expression directly inside n, in the order of the text.
func Children(n Node, visit func(Node)) {
	w := walker(visit)
	switch n := n.(type) {
	case *Array:
		w.each(n.Items...)
	case *Hash:
		w.entries(n.Entries)
	case *Interpolation:
		w.each(n.Parts...)
	case *Heredoc:
		w(n.Text)
	case *Paren:
		w(n.X)
	case *Unary:
		w(n.X)
	case *Render:
		w(n.X)
	case *Binary:
		w.each(n.Left, n.Right)
	case *Relationship:
		w.each(n.Left, n.Right)
	case *Assignment:
		w.each(n.Target, n.Value)
	case *Access:
		w(n.X)
		w.each(n.Keys...)
	case *Call:
		w(n.Func)
		w.each(n.Args...)
		if n.Lambda != nil {
			w(n.Lambda)
		}
	case *Lambda:
		w.callable(n.Signature, n.Body)
	case *Param:
		w.each(n.Type, n.Default)
	case *If:
		w(n.Test)
		w.each(n.Then...)
		w.each(n.Else...)
	case *Case:
		w(n.Test)
		for _, option := range n.Options {
			w.each(option.Values...)
			w.each(option.Body...)
		}
	case *Selector:
		w(n.Test)
		w.entries(n.Options)
	case *Block:
		w.each(n.Body...)
	case *Resource:
		w(n.Type)
		for _, body := range n.Bodies {
			w(body.Title)
			w.attributes(body.Attributes)
		}
	case *Defaults:
		w(n.Type)
		w.attributes(n.Attributes)
	case *Override:
		w(n.Target)
		w.attributes(n.Attributes)
	case *Collector:
		w.each(n.Type, n.Query)
		w.attributes(n.Attributes)
	case *Class:
		w.callable(n.Signature, n.Body)
	case *Define:
		w.callable(n.Signature, n.Body)
	case *Function:
		w.callable(n.Signature, n.Body)
	case *NodeDef:
		w.each(n.Hosts...)
		w.each(n.Body...)
	case *TypeAlias:
		w(n.Value)
	}
}

// Walk calls visit for every expression of f, outermost first.
func (f *File) Walk(visit func(Node)) {
	var w walker
	w = func(n Node) {
		visit(n)
		Children(n, w)
	}
	w.callable(Signature{Params: f.Params}, f.Body)
}

type walker func(Node)

func (w walker) each(nodes ...Node) {
	for _, n := range nodes {
		if n != nil {
			w(n)
		}
	}
}

func (w walker) entries(entries []Entry) {
	for _, e := range entries {
		w.each(e.Key, e.Value)
	}
}

func (w walker) attributes(attributes []Attribute) {
	for _, a := range attributes {
		w(a.Value)
	}
}

func (w walker) callable(s Signature, body []Node) {
	for _, p := range s.Params {
		w(p)
	}
	w.each(s.Returns)
	w.each(body...)
}
