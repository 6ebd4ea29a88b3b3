package packages

import (
	"testing"
	"time"
)

func TestKeptCandidatesAnswerOnlyTheSameQuestion(t *testing.T) {
	asked := time.Unix(1e9, 0)
	kept := keptCandidates{Asked: asked, Inputs: "a", Names: []string{"x"}}
	if !kept.answers("a", []string{"x"}, asked.Add(time.Minute)) {
		t.Error("it is not used")
	}
	if kept.answers("b", []string{"x"}, asked) || kept.answers("a", []string{"x", "y"}, asked) ||
		kept.answers("a", []string{"x"}, asked.Add(2*time.Hour)) || kept.answers("a", []string{"x"}, asked.Add(-time.Second)) {
		t.Error("it is used for other inputs, for other names, or at another time")
	}
}
