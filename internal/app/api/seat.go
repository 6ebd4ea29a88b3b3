package api

import (
	"encoding/json"
	"regexp"
	"sync"
	"time"

	"example.com/pullet/mesh"
)

// The routes by which an operator's command has its own host reach the others. The key never
// enters the daemon: the command gets a draft, signs it, and hands it back.
var (
	// DraftQuestion gives all of a request but its topic, body and hosts.
	DraftQuestion = Route[None, mesh.Question]{"draft-question", Read}
	AskHosts      = Route[Inquiry, []Answer]{"ask-hosts", Change}
	// DraftQuery checks PQL and gives what an operator must sign for it, if anything. Query asks the hosts.
	DraftQuery = Route[QueryRequest, *mesh.Question]{"draft-query", Read}
	Query      = Route[QueryRequest, QueryResult]{"query", Read}
	// PrepareHold gives what an operator is to sign for SubmitOrder.
	PrepareHold = Route[HoldRequest, PreparedHold]{"prepare-hold", Change}
)

// The routes that give an operator more of one host.
var (
	// GetActivity is History, with the operators' requests of the same time.
	GetActivity = Route[int, Activity]{"activity", Read}
	// GetChanges takes how far back to look.
	GetChanges = Route[time.Duration, ChangeLog]{"changes", Read}
)

// The mesh topics that are not the name of a route.
const (
	// TopicHolds takes the ID of a HoldOrder that the mesh has, and gives the Status once the host has taken that order.
	TopicHolds = "holds"
	// TopicCheckPin takes what an operator means to pin hosts to, and gives a PinCheck.
	TopicCheckPin = "check-pin"
)

// PinCheck is what a host knows of a name. With git down, both fields may be empty.
type PinCheck struct {
	Branch  string `json:"branch,omitempty"`  // the branch that it names
	Missing string `json:"missing,omitempty"` // why it is sure that there is no such thing
}

// Inquiry is one request to some hosts: Signed by an operator, or else Topic and Body under this host's key.
type Inquiry struct {
	Hosts    []string        `json:"hosts"`
	Signed   []byte          `json:"signed,omitempty"`
	Topic    string          `json:"topic,omitempty"`
	Body     json.RawMessage `json:"body,omitempty"`
	Patience time.Duration   `json:"patience"`
}

// Errand is the body of every request about these topics.
type Errand struct {
	By string          `json:"by,omitempty"` // the user, in the signer's own words
	In json.RawMessage `json:"in"`
}

// Answer is one host's reply to an Inquiry.
type Answer struct {
	Host  string          `json:"host"`
	Body  json.RawMessage `json:"body,omitempty"`
	Error string          `json:"error,omitempty"`
	Away  bool            `json:"away,omitempty"` // it could not be reached, as opposed to refusing
}

// Coverage says how much of the fleet an answer speaks for.
type Coverage struct {
	Hosts      int               `json:"hosts"`
	Complete   bool              `json:"complete"`
	Unanswered []mesh.Unanswered `json:"unanswered"`
}

// QueryRequest is a query and, if it needs resources, an operator's request for them.
type QueryRequest struct {
	Query    string        `json:"query"`
	By       string        `json:"by,omitempty"`
	Signed   []byte        `json:"signed,omitempty"`
	Patience time.Duration `json:"patience"`
}

// QueryResult is a query's rows, each an object with the fields in Columns.
type QueryResult struct {
	Version int               `json:"version"`
	Columns []string          `json:"columns"`
	Rows    []json.RawMessage `json:"rows"`
	Coverage
	Warnings []string `json:"warnings,omitempty"`
}

// HoldOrder has some hosts pause, resume, pin or unpin. It stands until a later one names the same hosts.
type HoldOrder struct {
	ID     uint64    `json:"id"`     // rises with each order
	Action string    `json:"action"` // the name of the route that does the same for one host
	Hosts  []string  `json:"hosts"`
	Hold   Hold      `json:"hold"`
	Issued time.Time `json:"issued"`
	// IsBranch says that a pin was found to name a branch, whatever its name looks like.
	IsBranch bool `json:"is_branch,omitempty"`
}

// HoldRequest asks for an order to be drafted for the key with this fingerprint.
type HoldRequest struct {
	Order  HoldOrder `json:"order"`
	Signer string    `json:"signer"`
}

// PreparedHold is the list of standing orders, with the new one, for an operator to sign.
type PreparedHold struct {
	ID    uint64     `json:"id"`
	Order mesh.Order `json:"order"`
}

// Activity is a host's history, each list with the newest first.
type Activity struct {
	Version  int             `json:"version"`
	Runs     []Summary       `json:"runs"`
	Requests []SignedRequest `json:"requests"`
}

// SignedRequest is something that an operator asked of a host from elsewhere.
type SignedRequest struct {
	Time   time.Time `json:"time"`
	Action string    `json:"action"`
	Detail string    `json:"detail,omitempty"`
	Order  bool      `json:"order"` // as opposed to a reading
	Signer string    `json:"signer"`
	By     string    `json:"by"`
	// Repeats counts the same readings just before it, which it stands for.
	Repeats int    `json:"repeats,omitempty"`
	Error   string `json:"error,omitempty"`
}

// Why a resource was changed.
const (
	CauseCommit = "commit" // the code asks for something new
	CauseData   = "data"   // the same code does, because facts, peers or secrets changed
	CauseDrift  = "drift"  // the host had strayed from what was asked before
)

// ChangeLog is what one host changed lately, newest first.
type ChangeLog struct {
	Changes []ResourceChange `json:"changes"`
	// Truncated says that the host has forgotten, or left out, some of that time.
	Truncated bool `json:"truncated,omitempty"`
}

// ResourceChange is one run's change to one resource.
type ResourceChange struct {
	Run      int       `json:"run"`
	Time     time.Time `json:"time"`
	Commit   string    `json:"commit"`
	Subject  string    `json:"subject,omitempty"` // of the commit, if that is the cause
	Resource string    `json:"resource"`
	Cause    string    `json:"cause"`
	Message  string    `json:"message"`
}

var digestInMessage = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(\{\w+\}[0-9a-f]{8})[0-9a-f]{24,}`) })

// ShortenDigests cuts the checksums in an event's message, for a list in which many are shown.
func ShortenDigests(message string) string {
	return digestInMessage().ReplaceAllString(message, "${1}…")
}
