package lib

import "example.com/pullet/internal/ruby"

func init() {
	ruby.Kernel.Define(func(t *table) {
		t.Function("`", 1, 1, func(c *call) value {
			argv := ShellWords(c.Text(0))
			result, err := Run(c.Interp, Command{Argv: argv})
			RaiseErrno(c.Interp, err, " - "+argv[0])
			return str(result.Stdout)
		})
		t.Function("system", 1, 1, func(c *call) value {
			result, err := Run(c.Interp, Command{Argv: ShellWords(c.Text(0))})
			if err != nil {
				return nil
			}
			return ruby.Bool(result.Code == 0)
		})
	})
}
