// Package config owns a host's settings: the file, the PULLET_* variables over it, and flags over those.
package config

import "time"

// DefaultPath is where the settings are read from without --config.
const DefaultPath = "/etc/pullet/config.yaml"

// Config is one host's settings. docs/configuration.md describes each key.
type Config struct {
	// Path is the file that was read, or "" if there was none.
	Path string

	Repo           string        `yaml:"repo"`
	Environment    string        `yaml:"environment"`
	PolicyBranch   string        `yaml:"policy_branch"`
	Certname       string        `yaml:"certname"` // "" stands for Puppet's default
	StateDir       string        `yaml:"state_dir"`
	Basemodulepath string        `yaml:"basemodulepath"`
	Interval       time.Duration `yaml:"interval"`
	Poll           time.Duration `yaml:"poll"`
	Splay          time.Duration `yaml:"splay"`
	Signers        string        `yaml:"signers"`
	ExternalNodes  string        `yaml:"external_nodes"`
	HieraConfig    string        `yaml:"hiera_config"`
	Noop           bool          `yaml:"noop"`
	Watch          bool          `yaml:"watch"`
	ShowDiff       bool          `yaml:"show_diff"`
	Reports        int           `yaml:"reports"`

	// Vendormoduledir is searched after any module path, for the modules that Puppet's agent brings along.
	Vendormoduledir string `yaml:"vendormoduledir"`
	// WorkerTypes are applied by the Ruby worker even if the built-in interpreter could.
	WorkerTypes []string `yaml:"worker_types"`
	// Mounts are the folders behind puppet:///NAME. A relative one lies in the environment.
	Mounts map[string]string `yaml:"mounts"`

	Strict             string `yaml:"strict"`
	StrictVariables    bool   `yaml:"strict_variables"`
	IncludeLegacyFacts bool   `yaml:"include_legacy_facts"`
	CloudFacts         bool   `yaml:"cloud_facts"`

	// TrustedExtensions stand in for a certificate's, on a host that has none.
	TrustedExtensions map[string]string `yaml:"trusted_extensions"`

	Identity Identity `yaml:"identity"`
	Git      Git      `yaml:"git"`
	Forge    Forge    `yaml:"forge"`
	Mesh     Mesh     `yaml:"mesh"`
	Vault    Vault    `yaml:"vault"`
	Metrics  Metrics  `yaml:"metrics"`
	Webhook  Webhook  `yaml:"webhook"`
	Notify   Notify   `yaml:"notify"`
}

// Git is how to reach the control repo and git modules.
type Git struct {
	Username       string        `yaml:"username"`
	TokenFile      string        `yaml:"token_file"`
	CAFile         string        `yaml:"ca_file"`
	Proxy          string        `yaml:"proxy"`
	SSHKeyFile     string        `yaml:"ssh_key_file"`
	KnownHostsFile string        `yaml:"known_hosts_file"`
	DefaultRef     string        `yaml:"default_ref"`
	Timeout        time.Duration `yaml:"timeout"`
	SkipSubmodules bool          `yaml:"skip_submodules"`
	Repositories   []Repository  `yaml:"repositories"`
	Relays         []string      `yaml:"relays"`
}

// Repository overrides Git for one address, or for all under one that ends in a slash.
type Repository struct {
	Remote     string `yaml:"remote"`
	Username   string `yaml:"username"`
	TokenFile  string `yaml:"token_file"`
	SSHKeyFile string `yaml:"ssh_key_file"`
	Proxy      string `yaml:"proxy"`
}

// Webhook is where the git server's push events are heard.
type Webhook struct {
	Address    string `yaml:"address"`
	SecretFile string `yaml:"secret_file"`
}

// Forge is where a Puppetfile's Forge modules come from.
type Forge struct {
	URL       string `yaml:"url"`
	TokenFile string `yaml:"token_file"`
}

// Mesh is how this host meets its peers.
type Mesh struct {
	Bind       string        `yaml:"bind"`
	Advertise  string        `yaml:"advertise"`
	Join       []string      `yaml:"join"`
	SecretFile string        `yaml:"secret_file"`
	Wait       time.Duration `yaml:"wait"`
	// Observer makes this machine an operator's: it joins to look and to give orders, and is never managed or counted.
	Observer        bool   `yaml:"observer"`
	OperatorKeyFile string `yaml:"operator_key_file"`
}

// Enabled reports whether the host is meant to be in a mesh.
func (m Mesh) Enabled() bool { return m.SecretFile != "" }

// Vault is the one server that this host's credentials may go to, and how to log in there.
type Vault struct {
	Address   string        `yaml:"address"`
	Namespace string        `yaml:"namespace"`
	CAFile    string        `yaml:"ca_file"`
	Timeout   time.Duration `yaml:"timeout"`
	TokenFile string        `yaml:"token_file"`
	Agent     bool          `yaml:"agent"`
	AppRole   AppRole       `yaml:"approle"`
	Cert      Cert          `yaml:"cert"`
}

// AppRole is a log-in by role id and secret id.
type AppRole struct {
	RoleID       string `yaml:"role_id"`
	SecretIDFile string `yaml:"secret_id_file"`
	Wrapped      bool   `yaml:"wrapped"`
	Mount        string `yaml:"mount"`
}

// Cert is a log-in by TLS client certificate.
type Cert struct {
	CertFile string `yaml:"cert_file"`
	KeyFile  string `yaml:"key_file"`
	Role     string `yaml:"role"`
	Mount    string `yaml:"mount"`
}

// Metrics is where the Prometheus and health routes listen.
type Metrics struct {
	Address string `yaml:"address"`
}

// Notify is where changes of state are posted.
type Notify struct {
	URL string `yaml:"url"`
}
