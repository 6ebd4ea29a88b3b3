package record

// Kind says what a record's body holds. Odd kinds are signed by a host, even ones by an operator.
//
// To add one, give it the next free number here, and name it in the mesh package's notes.go.
// Its body is its owner's business: every release stores and relays a kind that it cannot read.
type Kind uint64

// The kinds. A number is never used again.
const (
	KindHost         Kind = 1 // exports and inventory
	KindOrder        Kind = 2 // approve or retire
	KindStatus       Kind = 3
	KindRotation     Kind = 4
	KindFacts        Kind = 5 // release 1's answer to one peer; never stored
	KindRolloutOrder Kind = 6
	KindSighting     Kind = 7
	KindHoldOrder    Kind = 8
	KindCertificate  Kind = 9  // proves the name of the key that signs it
	KindReleases     Kind = 13 // those that a host of a wave has lately taken, with their modules
	KindTurns        Kind = 15 // which turns a host waits for, and when it last gave a place back
	KindNotifier     Kind = 21
)

// ByOperator reports whether an operator's SSH key signs this kind.
func (k Kind) ByOperator() bool { return k%2 == 0 }

// IsNote reports whether the mesh carries this kind without reading it.
func (k Kind) IsNote() bool { return k > KindFacts }

// MaxSize bounds a whole record of this kind. Release 1 refuses a note over 1 MiB.
func (k Kind) MaxSize() int {
	switch k {
	case KindStatus, KindOrder:
		return 16 << 10
	case KindRotation, KindFacts:
		return 4 << 20
	}
	return 1 << 20
}
