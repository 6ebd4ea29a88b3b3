package remote

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
)

// Prefixes of the names of refs.
const (
	Branches = "refs/heads/"
	Tags     = "refs/tags/"
)

const maxRefs = 1_000_000

// ErrSHA256 refuses a repository in git's newer object format.
var ErrSHA256 = errors.New("it is a SHA-256 repository, and only SHA-1 ones can be read")

// Ref is an object, and the commit that it leads to. They differ for an annotated tag.
type Ref struct{ Object, Commit plumbing.Hash }

// Refs is what a repository offers, by full name.
type Refs map[string]Ref

// Wanted reports whether the name of a ref starts with one of the prefixes.
func Wanted(name string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// Pack asks for the objects behind Wants, less those behind Haves, to be written to To.
type Pack struct {
	Wants, Haves []plumbing.Hash
	To           io.Writer
}

// link carries one conversation with upload-pack.
type link interface {
	// greeting gives what the server says first. It gives nil if that is known to be the plain start of version 2.
	greeting() (*packets, error)
	send(request []byte) (*packets, error)
	close()
}

// List asks the server for the refs whose names start with one of the prefixes.
func (r *Remote) List(ctx context.Context, prefixes ...string) (Refs, error) {
	var listed Refs
	err := r.Fetch(ctx, prefixes, func(refs Refs) Pack {
		listed = refs
		return Pack{}
	})
	return listed, err
}

// Fetch lists, lets choose say what it wants, and fetches that, in one session. It stores no refs,
// so a force-push, a deleted branch, or "feat" taking over from "feat/y" is nothing special.
func (r *Remote) Fetch(ctx context.Context, prefixes []string, choose func(Refs) Pack) error {
	ctx, stop := limit(ctx)
	defer stop()
	var err error
	switch r.endpoint.Protocol {
	case "ssh":
		err = r.overSSH(ctx, prefixes, choose)
	case "git":
		err = r.overTCP(ctx, prefixes, choose)
	default:
		err = r.overHTTP(ctx, prefixes, choose)
	}
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return fmt.Errorf("git %s: %w", r, r.access.explain(err))
}

func limit(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, longest, fmt.Errorf("still not done after %s", longest))
}

// session is the state of one conversation.
type session struct {
	link         link
	prefixes     []string
	version2     bool
	capabilities []string // of the older protocol
	refs         Refs
	listed       bool
}

func (s *session) converse(choose func(Refs) Pack) error {
	defer s.link.close()
	if err := s.list(); err != nil {
		return err
	}
	s.listed = true
	pack := choose(s.refs)
	if len(pack.Wants) == 0 {
		return nil
	}
	answer, err := s.link.send(s.fetchRequest(pack))
	if err != nil {
		return err
	}
	return answer.copyPack(pack.To)
}

func (s *session) list() error {
	s.refs = Refs{}
	greeting, err := s.link.greeting()
	if err != nil {
		return err
	}
	s.version2 = greeting == nil
	if greeting != nil {
		if err := s.readGreeting(greeting); err != nil {
			return err
		}
	}
	if !s.version2 {
		return nil // the greeting held every ref
	}

	var request bytes.Buffer
	writePacket(&request, "command=ls-refs")
	request.WriteString(delimiterPacket)
	writePacket(&request, "peel")
	for _, prefix := range s.prefixes {
		writePacket(&request, "ref-prefix %s", prefix)
	}
	request.WriteString(flushPacket)
	answer, err := s.link.send(request.Bytes())
	if err != nil {
		return err
	}
	return answer.lines(s.addRef)
}

func (s *session) readGreeting(greeting *packets) error {
	onlyBanner := false
	read := func(line string) error {
		onlyBanner = strings.HasPrefix(line, "# service=")
		switch {
		case strings.Contains(line, "object-format=sha256"):
			return ErrSHA256
		case line == "version 2":
			s.version2 = true
		case s.version2, onlyBanner, line == "version 1", strings.HasPrefix(line, "shallow "):
		default:
			ref, capabilities, isFirst := strings.Cut(line, "\x00")
			if isFirst {
				s.capabilities = strings.Fields(capabilities)
			}
			return s.addRef(ref)
		}
		return nil
	}
	if err := greeting.lines(read); err != nil {
		return err
	}
	if onlyBanner { // over HTTP it has a flush of its own
		return greeting.lines(read)
	}
	return nil
}

// addRef reads "HASH NAME", which either version of the protocol extends in its own way for a tag.
func (s *session) addRef(line string) error {
	words := strings.Split(line, " ")
	if len(words) < 2 || !plumbing.IsHash(words[0]) {
		return errNotGit
	}
	name, isPeeled := strings.CutSuffix(words[1], "^{}")
	if !Wanted(name, s.prefixes) || name == "capabilities" {
		return nil
	}
	if len(s.refs) >= maxRefs {
		return fmt.Errorf("it has more than %d refs", maxRefs)
	}
	hash := plumbing.NewHash(words[0])
	ref := Ref{Object: hash, Commit: hash}
	if isPeeled {
		ref.Object = s.refs[name].Object
	}
	for _, attribute := range words[2:] {
		if commit, ok := strings.CutPrefix(attribute, "peeled:"); ok {
			ref.Commit = plumbing.NewHash(commit)
		}
	}
	s.refs[name] = ref
	return nil
}

// fetchRequest says all that the client has at once and ends the negotiation, so one round trip does.
func (s *session) fetchRequest(pack Pack) []byte {
	var request bytes.Buffer
	if s.version2 {
		writePacket(&request, "command=fetch")
		request.WriteString(delimiterPacket)
		writePacket(&request, "ofs-delta")
		writePacket(&request, "no-progress")
	}
	for i, want := range pack.Wants {
		if i == 0 && !s.version2 {
			writePacket(&request, "want %s%s", want, s.chosenCapabilities())
		} else {
			writePacket(&request, "want %s", want)
		}
	}
	if !s.version2 {
		request.WriteString(flushPacket)
	}
	for _, have := range pack.Haves {
		writePacket(&request, "have %s", have)
	}
	writePacket(&request, "done")
	if s.version2 {
		request.WriteString(flushPacket)
	}
	return request.Bytes()
}

func (s *session) chosenCapabilities() string {
	chosen := ""
	for _, alternatives := range [][]string{{"multi_ack_detailed", "multi_ack"}, {"side-band-64k", "side-band"}, {"ofs-delta"}, {"no-progress"}} {
		i := slices.IndexFunc(alternatives, func(name string) bool { return slices.Contains(s.capabilities, name) })
		if i >= 0 {
			chosen += " " + alternatives[i]
		}
	}
	return chosen
}
