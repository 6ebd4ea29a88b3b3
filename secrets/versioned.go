package secrets

import "context"

// ReadVersioned gives a JSON object from the KV version 2 engine of the host's Vault, and its version.
// One that does not exist is nil. It is for what is no secret: nothing is masked, and nothing is cached.
func (s *Store) ReadVersioned(ctx context.Context, path string) (object []byte, version int64, err error) {
	login, err := s.hostLogin(s.address(""))
	if err != nil {
		return nil, 0, err
	}
	return s.keeper.ReadVersioned(ctx, login, path)
}

// Swap writes such an object, and reports false if its version is no longer the one given.
func (s *Store) Swap(ctx context.Context, path string, object []byte, version int64) (swapped bool, err error) {
	login, err := s.hostLogin(s.address(""))
	if err != nil {
		return false, err
	}
	return s.keeper.Swap(ctx, login, path, object, version)
}
