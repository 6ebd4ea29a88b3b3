// Package mesh owns what hosts tell each other: exported resources, inventory and
// status, as signed per-host records that memberlist carries and bbolt caches.
// docs/mesh.md describes the protocol, the formats and the threat model.
//
// # Two ways to talk
//
// A record is state. Its signer replaces it whole, every host keeps a copy, and a host
// that was away catches up. [Node.Publish] and [Node.SetStatus] make the two that the mesh reads
// itself; [Node.Post] and [Node.PrepareNote] make notes, which it only carries.
//
// A request goes to one daemon, now or not at all. [Node.Handle] serves a [Topic], [Node.Ask]
// asks under this host's key, and [Node.Draft] with [Node.Put] under an operator's.
//
// # A record's way
//
//	refresh signs it → the ledger stores it → announceLoop hints a few peers → each pulls it,
//	checks it in receive, stores it and hints in turn → watchLoop asks the last compile's
//	queries again → Changed tells the owner to run
//
// A Node runs five loops. reachLoop joins, and joins again after a split. syncLoop compares
// hash trees with a peer, which mends what hints missed. announceLoop sends the hints. tendLoop
// saves, renews, expires and rotates. watchLoop tells the owner of new answers.
//
// # What always holds
//
//   - Liveness never removes an export: only a newer record, an operator or expiry does.
//   - Unknown never reads as empty: a cold host answers from memory, or refuses.
//   - Storing is apart from believing. Hosts agree on the store whatever each one trusts.
//   - A sequence decides between two records, never a clock.
//   - Nothing is signed before the key is on disk, and pins are saved before the cache.
//   - Node.mu guards the ledger and is never held across the network or the disk.
//     Every change to the ledger is followed by ledgerChanged.
//   - A panic while serving a peer costs that one request.
package mesh
