package vault

import (
	"context"
	"errors"
	"time"

	"github.com/hashicorp/vault/api"

	"example.com/pullet/internal/diag"
)

// term is the life of a token or a lease.
type term struct {
	Length    time.Duration `json:"length,omitempty"` // as first granted
	Expires   time.Time     `json:"expires,omitzero"` // zero for never
	Renewable bool          `json:"renewable,omitempty"`
}

func newTerm(length time.Duration, renewable bool) term {
	if length <= 0 {
		return term{}
	}
	return term{length, time.Now().Add(length), renewable}
}

// extend takes Vault's word for the new duration, which is shorter as the maximum nears.
func (t *term) extend(seconds int) {
	granted := time.Duration(seconds) * time.Second
	t.Length, t.Expires = max(t.Length, granted), time.Now().Add(granted)
}

// due is when to act on a term: two runs before its end, or half-way through a short one.
func (k *Keeper) due(t term) time.Time {
	return t.Expires.Add(-min(t.Length/2, 2*k.options.Interval+time.Minute))
}

func (k *Keeper) ending(t term) bool { return !t.Expires.IsZero() && !time.Now().Before(k.due(t)) }

// lease is a dynamic secret. Reading it again would make new credentials, and restart what uses them.
type lease struct {
	term
	ID        string    `json:"id"`
	Namespace string    `json:"namespace,omitempty"`
	Fields    Secret    `json:"fields"`
	Used      time.Time `json:"used"`
}

// unwanted is how long a lease is kept alive after the last run that read it.
const unwanted = 7 * 24 * time.Hour

func (s *session) lease(name, namespace string, secret *api.Secret, fields Secret) {
	if s.account.Leases == nil {
		s.account.Leases = map[string]*lease{}
	}
	s.account.Leases[name] = &lease{
		term: newTerm(time.Duration(secret.LeaseDuration)*time.Second, secret.Renewable),
		ID:   secret.LeaseID, Namespace: namespace, Fields: fields, Used: time.Now(),
	}
	s.keeper.save()
}

// keep gives the value of a lease that is still good. Vault is asked each run, so a revoked one is replaced.
func (s *session) keep(ctx context.Context, name string, loginErr error) (Secret, bool) {
	l := s.account.Leases[name]
	if l == nil {
		return nil, false
	}
	l.Used = time.Now()
	err := loginErr
	if err == nil {
		err = s.renew(ctx, l)
	}
	alive := func(t term) bool { return t.Expires.IsZero() || time.Now().Before(t.Expires) }
	if (errors.Is(err, errOutage) || errors.Is(err, errFault)) && s.account.Leases[name] == l && alive(l.term) && alive(s.account.term) {
		s.keeper.options.Log.Printf(diag.Warning, "The lease of %s is still good, but cannot be renewed: %v", name, err)
		return l.Fields, true
	}
	// Without leave to ask about leases, the expiry that Vault gave is all there is to go by.
	return l.Fields, (err == nil || errors.Is(err, ErrDenied)) && s.account.Leases[name] == l && !s.keeper.ending(l.term)
}

func (s *session) renew(ctx context.Context, l *lease) error {
	return s.call(ctx, l.Namespace, func(c *api.Client) error {
		if !l.Renewable {
			_, err := c.Sys().LookupWithContext(ctx, l.ID)
			return err
		}
		renewed, err := c.Sys().RenewWithContext(ctx, l.ID, int(l.Length.Seconds()))
		if err == nil && renewed != nil {
			l.extend(renewed.LeaseDuration)
			s.keeper.save()
		}
		return err
	})
}

// Maintain renews what is due and was not read in this run, as on a paused host, and forgets
// what has ended. It returns when it should next be called, or zero if nothing is leased.
func (k *Keeper) Maintain(ctx context.Context) (next time.Time) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.load() != nil {
		return next
	}
	consider := func(t term) {
		if due := k.due(t); !t.Expires.IsZero() && due.After(time.Now()) && (next.IsZero() || due.Before(next)) {
			next = due
		}
	}
	for key, a := range k.state.Accounts {
		for name, l := range a.Leases {
			if time.Since(l.Used) > unwanted || !l.Expires.IsZero() && time.Now().After(l.Expires) {
				delete(a.Leases, name)
				k.save()
			}
		}
		if len(a.Leases) == 0 {
			if k.sessions[key] == nil && a.SecretID == "" && !a.Expires.IsZero() && time.Since(a.Expires) > unwanted {
				delete(k.state.Accounts, key)
				k.save()
			}
			continue
		}
		k.upkeep(ctx, key, a)
		consider(a.term)
		for _, l := range a.Leases {
			consider(l.term)
		}
	}
	return next
}

func (k *Keeper) upkeep(ctx context.Context, key string, a *account) {
	s := k.sessions[key]
	if s == nil {
		s = &session{keeper: k, login: a.Login, account: a}
		if s.connect() != nil { // the next read says why
			return
		}
		defer s.close()
	}
	s.fresh = true // a new token would end the leases, so only a read may get one
	err := s.renewToken(ctx)
	for _, l := range a.Leases {
		if err == nil && l.Renewable && k.ending(l.term) {
			err = s.renew(ctx, l)
		}
	}
	if err != nil {
		k.options.Log.Printf(diag.Warning, "Could not renew the leases from %s: %v", a.Login.Address, err)
	}
}
