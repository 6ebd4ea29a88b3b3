package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"
	"github.com/go-git/go-git/v5/plumbing/transport"
	gitproto "github.com/go-git/go-git/v5/plumbing/transport/git"
)

// Refs is what a repository offers.
type Refs struct {
	Branches map[string]plumbing.Hash
	Tags     map[string]plumbing.Hash // the commit, also for an annotated tag
	Tips     []plumbing.Hash          // what to ask for to have every branch and tag
}

// NewRefs makes an empty Refs.
func NewRefs() *Refs {
	return &Refs{Branches: map[string]plumbing.Hash{}, Tags: map[string]plumbing.Hash{}}
}

// Add records a branch or a tag, given its object and the commit that it leads to.
func (r *Refs) Add(name string, object, commit plumbing.Hash) {
	if branch, ok := strings.CutPrefix(name, "refs/heads/"); ok {
		r.Branches[branch] = commit
	} else if tag, ok := strings.CutPrefix(name, "refs/tags/"); ok {
		r.Tags[tag] = commit
	} else {
		return
	}
	r.Tips = append(r.Tips, object)
}

// Pack asks for the objects behind Wants, less those behind Haves, and hands them to Receive.
type Pack struct {
	Wants, Haves []plumbing.Hash
	Receive      func(io.Reader) error
}

// List asks the server for its branches and tags.
func (r *Remote) List(ctx context.Context) (*Refs, error) {
	var listed *Refs
	err := r.Fetch(ctx, func(refs *Refs) Pack { listed = refs; return Pack{} })
	return listed, err
}

// Fetch lists, lets choose say what it wants, and fetches that, in one session.
// It works on objects alone: stored refs are where go-git goes wrong after a
// force-push, a deleted branch, or "feat" taking over from "feat/y".
func (r *Remote) Fetch(ctx context.Context, choose func(*Refs) Pack) error {
	ctx, dog, stop := watch(ctx, r.access.Timeout)
	defer stop()
	err := r.exchange(ctx, dog, choose)
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return fmt.Errorf("git %s: %w", r, r.explain(err))
}

func (r *Remote) exchange(ctx context.Context, dog *watchdog, choose func(*Refs) Pack) error {
	session, err := r.connect(ctx)
	if err != nil {
		return err
	}
	defer session.Close()
	refs := NewRefs()
	advertised, err := session.AdvertisedReferencesContext(ctx)
	if errors.Is(err, transport.ErrEmptyRemoteRepository) {
		choose(refs)
		return nil
	} else if err != nil {
		return err
	}
	for name, object := range advertised.References {
		commit, annotated := advertised.Peeled[name]
		if !annotated {
			commit = object
		}
		refs.Add(name, object, commit)
	}
	pack := choose(refs)
	if len(pack.Wants) == 0 {
		return nil
	}

	request := packp.NewUploadPackRequestFromCapabilities(advertised.Capabilities)
	request.Wants, request.Haves = pack.Wants, pack.Haves
	if len(pack.Haves) == 0 {
		// Azure DevOps insists on it, and with nothing to acknowledge go-git can offer it.
		if err := request.Capabilities.Set(capability.MultiACKDetailed); err != nil {
			return err
		}
	}
	response, err := session.UploadPack(ctx, request)
	if err != nil {
		return err
	}
	defer response.Close()
	stream := dog.reader(response)
	if request.Capabilities.Supports(capability.Sideband64k) {
		stream = sideband.NewDemuxer(sideband.Sideband64k, stream)
	} else if request.Capabilities.Supports(capability.Sideband) {
		stream = sideband.NewDemuxer(sideband.Sideband, stream)
	}
	return pack.Receive(stream)
}

// connect opens a session. go-git dials without a context, so a dial that
// outlasts ours is left to time out by itself.
func (r *Remote) connect(ctx context.Context) (transport.UploadPackSession, error) {
	type dialled struct {
		session transport.UploadPackSession
		err     error
	}
	done := make(chan dialled)
	go func() {
		var d dialled
		switch r.endpoint.Protocol {
		case "ssh":
			d.session, d.err = r.sshSession()
		case "git":
			d.session, d.err = gitproto.DefaultClient.NewUploadPackSession(r.endpoint, nil)
		default:
			d.session, d.err = r.httpSession()
		}
		select {
		case done <- d:
		case <-ctx.Done():
			if d.err == nil {
				_ = d.session.Close()
			}
		}
	}()
	select {
	case d := <-done:
		return d.session, d.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// explain adds what to do about the errors that people meet most.
func (r *Remote) explain(err error) error {
	text := r.access.Mask.Hide(strings.TrimSpace(err.Error()))
	switch {
	case strings.Contains(text, "object-format=sha256"):
		text = "it is a SHA-256 repository, and only SHA-1 ones can be read"
	case errors.Is(err, transport.ErrAuthenticationRequired):
		text = "authentication required: set git.token_file to a valid token"
	case errors.Is(err, transport.ErrAuthorizationFailed):
		text = "authorization failed: the token may not read this repository"
	case errors.Is(err, transport.ErrRepositoryNotFound):
		text = "repository not found"
	case strings.Contains(text, "knownhosts: key is unknown"):
		text = "its host key is unknown: add it to git.known_hosts_file"
	case strings.Contains(text, "knownhosts: key mismatch"):
		text = "its host key is not the one in known_hosts"
	case strings.Contains(text, "certificate signed by unknown authority"):
		text += "; set git.ca_file"
	}
	return errors.New(text)
}
