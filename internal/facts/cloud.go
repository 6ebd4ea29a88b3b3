package facts

import (
	"cmp"
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
)

// metadataURL is where EC2, Azure and Google all serve a machine's metadata.
const metadataURL = "http://169.254.169.254"

// Limits on what a metadata service can make us read.
const (
	maxMetadataRequests = 2000
	maxMetadataSize     = 4 << 20
)

func (h *host) cloud(name string) pcore.Value {
	if !h.Cloud {
		h.Log.Emit(diag.Entry{Level: diag.Warning, Code: "cloud-fact",
			Message: "The fact '" + name + "' has no value because cloud metadata facts are off. Set cloud_facts to true to read it."})
		return nil
	}
	platform := h.hypervisor().name
	ec2 := strings.Contains(platform, "kvm") || strings.Contains(platform, "xen") || platform == "aws"
	switch {
	case name == "cloud":
		for _, provider := range [][2]string{{"azure", "az_metadata"}, {"aws", "ec2_metadata"}, {"gce", "gce"}} {
			if h.fact(provider[1]) != nil {
				return record(field{"provider", text(provider[0])})
			}
		}
	case name == "ec2_metadata" && ec2:
		return h.ec2().tree("/latest/meta-data/")
	case name == "ec2_userdata" && ec2:
		return text(h.ec2().request(http.MethodGet, "/latest/user-data/"))
	case name == "az_metadata" && platform == "hyperv":
		return h.metadata("Metadata", "true").document("/metadata/instance?api-version=2020-09-01")
	case name == "gce" && h.googleName() != "":
		return tidyGoogle(h.metadata("Metadata-Flavor", "Google").document("/computeMetadata/v1/?recursive=true&alt=json"), "")
	}
	return nil
}

// metadata is a conversation with the service.
type metadata struct {
	ctx      context.Context
	base     string
	header   http.Header
	client   http.Client
	requests int
}

func (h *host) metadata(header, value string) *metadata {
	m := &metadata{ctx: h.Context, base: cmp.Or(h.CloudURL, metadataURL), header: http.Header{}}
	m.header.Set(header, value)
	m.client = http.Client{
		// No proxy and no redirect: the answer must be this machine's own.
		Transport:     &http.Transport{DialContext: (&net.Dialer{Timeout: 600 * time.Millisecond}).DialContext, DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Timeout:       5 * time.Second,
	}
	return m
}

// ec2 starts a session, or goes without one if the service has only its first version.
func (h *host) ec2() *metadata {
	m := h.metadata("X-aws-ec2-metadata-token-ttl-seconds", "100")
	token := m.request(http.MethodPut, "/latest/api/token")
	m.header = (http.Header{})
	if token != "" {
		m.header.Set("X-aws-ec2-metadata-token", token)
	}
	return m
}

// request returns "" for any failure: most machines that look like a cloud's are not.
func (m *metadata) request(method, path string) string {
	request, err := http.NewRequestWithContext(m.ctx, method, m.base+path, nil)
	m.requests++
	if err != nil || m.requests > maxMetadataRequests {
		return ""
	}
	request.Header = m.header
	response, err := m.client.Do(request)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxMetadataSize))
	if err != nil || response.StatusCode != http.StatusOK {
		return ""
	}
	return strings.TrimSpace(string(body))
}

func (m *metadata) document(path string) pcore.Value {
	v, _ := pcore.ParseJSON([]byte(m.request(http.MethodGet, path)))
	if hash, _ := v.(*pcore.Hash); hash.Len() > 0 {
		return hash
	}
	return nil
}

// tree reads one of EC2's folders, without the credentials.
func (m *metadata) tree(path string) pcore.Value {
	var entries []field
	for line := range strings.Lines(m.request(http.MethodGet, path)) {
		name := strings.TrimSpace(line)
		if index, _, ok := strings.Cut(name, "="); ok && leading(index, "0123456789") == index {
			name = index + "/"
		}
		switch folder, isFolder := strings.CutSuffix(name, "/"); {
		case folder == "" || folder == "security-credentials":
		case isFolder:
			entries = append(entries, field{folder, cmp.Or(m.tree(path+name), pcore.Value(pcore.NewHash(0)))})
		default:
			entries = append(entries, field{name, pcore.String(m.request(http.MethodGet, path+name))})
		}
	}
	return record(entries...)
}

// tidyGoogle shortens resource names and splits lists of keys, as Facter does.
func tidyGoogle(v pcore.Value, path string) pcore.Value {
	switch v := v.(type) {
	case *pcore.Hash:
		out := pcore.NewHash(v.Len())
		for key, value := range v.All() {
			out.Set(key, tidyGoogle(value, path+"/"+pcore.ToString(key)))
		}
		return out
	case pcore.Array:
		if path == "/instance/networkInterfaces" && len(v) > 0 {
			return append(pcore.Array{tidyGoogle(v[0], path)}, v[1:]...)
		}
	case pcore.String:
		switch path {
		case "/instance/image", "/instance/machineType", "/instance/zone", "/instance/networkInterfaces/network":
			return v[strings.LastIndex(string(v), "/")+1:]
		case "/instance/attributes/sshKeys", "/instance/attributes/ssh-keys", "/project/attributes/sshKeys", "/project/attributes/ssh-keys":
			return pcore.Strings(strings.Split(strings.TrimSpace(string(v)), "\n"))
		}
	}
	return v
}
