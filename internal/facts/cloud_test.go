package facts

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"example.com/pullet/internal/puppet/pcore"
)

// mockMetadata serves all three clouds on the loopback address, and counts requests.
func mockMetadata(t *testing.T) (string, *atomic.Int32) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		const token = "X-aws-ec2-metadata-token"
		page, known := map[string][2]string{
			"PUT /latest/api/token":                           {token + "-ttl-seconds", "t"},
			"GET /latest/meta-data/":                          {token, "instance-id\npublic-keys/\niam/"},
			"GET /latest/meta-data/instance-id":               {token, "i-1\n"},
			"GET /latest/meta-data/public-keys/":              {token, "0=mine"},
			"GET /latest/meta-data/public-keys/0/":            {token, "key"},
			"GET /latest/meta-data/public-keys/0/key":         {token, "ssh"},
			"GET /latest/meta-data/iam/":                      {token, "security-credentials/"},
			"GET /latest/meta-data/iam/security-credentials/": {token, "secret"},
			"GET /latest/user-data/":                          {token, "#!/bin/sh"},
			"GET /metadata/instance":                          {"Metadata", `{"compute": {"name": "vm"}}`},
			"GET /computeMetadata/v1/":                        {"Metadata-Flavor", `{"instance": {"zone": "p/1/z", "attributes": {"ssh-keys": "a\nb\n"}}}`},
		}[r.Method+" "+r.URL.Path]
		if !known || r.Header.Get(page[0]) == "" {
			http.NotFound(w, r)
			return
		}
		_, _ = io.WriteString(w, page[1])
	}))
	t.Cleanup(server.Close)
	return server.URL, &requests
}

const onEC2 = "-- sys/class/dmi/id/bios_vendor --\nAmazon EC2\n"

func TestCloudFacts(t *testing.T) {
	url, _ := mockMetadata(t)
	const onAzure, onGoogle = "-- sys/class/dmi/id/product_name --\nVirtual Machine\n", "-- sys/class/dmi/id/bios_vendor --\nGoogle\n"
	for _, c := range [][3]string{
		{onEC2, "ec2_metadata", `{"iam":{},"instance-id":"i-1","public-keys":{"0":{"key":"ssh"}}}`},
		{onEC2, "ec2_userdata", `"#!/bin/sh"`},
		{onEC2, "cloud.provider", `"aws"`},
		{onEC2, "gce", "null"},
		{onAzure, "az_metadata.compute.name", `"vm"`},
		{onGoogle, "gce.instance", `{"attributes":{"ssh-keys":["a","b"]},"zone":"z"}`},
		{"", "cloud", "null"},
	} {
		s, _ := fakeHost(t, filesOf(c[0]), Options{Cloud: true, CloudURL: url})
		if v, _, err := s.Query(c[1]); string(pcore.JSON(v)) != c[2] {
			t.Errorf("%s: got %s, %v, want %s", c[1], pcore.JSON(v), err, c[2])
		}
	}
}

func TestCloudFactsAreOffByDefault(t *testing.T) {
	url, requests := mockMetadata(t)
	s, log := fakeHost(t, filesOf(onEC2), Options{CloudURL: url})
	if _, err := s.All(); err != nil || log.Len() > 0 {
		t.Errorf("reading all facts gave %v and logged %q", err, log)
	}
	if _, ok, _ := s.Fact("ec2_metadata"); ok || !strings.Contains(log.String(), "cloud_facts") || requests.Load() > 0 {
		t.Errorf("found %v after %d requests, and logged %q", ok, requests.Load(), log)
	}
}
