package lib

// Ruby 3.2 dropped File.exists? and Dir.exists?, and Puppet puts them back, so modules still call them.
func init() {
	restore := func(t *table) {
		t.Static("exists?", 1, 1, func(c *call) value { return c.Forward(c.Self, "exist?", 0) })
	}
	fileClass.Define(restore)
	dirClass.Define(restore)
}
