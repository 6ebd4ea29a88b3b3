package augeas

import "testing"

func FuzzCommand(f *testing.F) {
	f.Add(`set "a[. = 'b c']/d\ e" 'f \' g'`)
	f.Add(`['a\'', "\u{e9 41}\x41\101\s"]`)
	f.Fuzz(func(t *testing.T, line string) {
		parseList(line)
		commands, _ := parseCommands([]string{line}, "/files")
		for _, c := range commands {
			if len(c.arguments) != len(signature(c.name)) {
				t.Errorf("%q gives the arguments %q", line, c.arguments)
			}
		}
	})
}
