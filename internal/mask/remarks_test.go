package mask

import "testing"

func TestACommentInASecretIsHiddenButMakesNoOtherTextSecret(t *testing.T) {
	var s Set
	s.Add("# Managed by Puppet.\n########\npassword = swordfish\n#hunter2\n")
	s.Add("# a whole secret")
	for text, want := range map[string]bool{
		"# Managed by Puppet.\n########\nuser www-data;\n": false,
		"  password = swordfish":                           true,
		"key: #hunter2":                                    true,
		"x # a whole secret":                               true,
	} {
		if s.In(text) != want {
			t.Errorf("In(%q) is %v", text, !want)
		}
	}
	if got := s.Hide("line 1: # Managed by Puppet."); got != "line 1: "+Redacted {
		t.Errorf("the comment shows as %q", got)
	}
}
