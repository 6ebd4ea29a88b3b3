package selmodule

import "testing"

const sample = "\x8f\xff\x7c\xf9\x01\x00\x00\x00\x01\x00\x00\x00\x10\x00\x00\x00\x8d\xff\x7c\xf9\x0f\x00\x00\x00SE Linux Module" +
	"\x02\x00\x00\x00\x06\x00\x00\x00\x01\x00\x00\x00\x08\x00\x00\x00\x00\x00\x00\x00\x03\x00\x00\x00app\x05\x00\x00\x001.5.0"

func TestOnlyAWholeHeaderGivesAVersion(t *testing.T) {
	if version, err := packageVersion([]byte(sample)); version != "1.5.0" {
		t.Errorf("the version is %q (%v)", version, err)
	}
	for length := range len(sample) {
		if version, err := packageVersion([]byte(sample[:length])); err == nil {
			t.Errorf("%d bytes give the version %q", length, version)
		}
	}
}

func FuzzPackageVersion(f *testing.F) {
	f.Add([]byte(sample))
	f.Fuzz(func(t *testing.T, data []byte) {
		if version, _ := packageVersion(data); len(version) > len(data) {
			t.Errorf("the version %q is longer than the file", version)
		}
	})
}
