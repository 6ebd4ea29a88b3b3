package api

// CodeSupply says where a host's code comes from.
var CodeSupply = Route[None, Supply]{"code-supply", Read}

// Supply is how the relays stand, and what doctor needs to reckon the load on git.
type Supply struct {
	Fresh        []string          `json:"fresh"`  // the relays whose word is taken now
	Faults       []string          `json:"faults"` // what is wrong with each of the others
	Heads        map[string]string `json:"heads"`  // by the newest sighting, if any is fresh
	Hosts        int               `json:"hosts"`
	Repositories int               `json:"repositories"` // that each poll lists
}
