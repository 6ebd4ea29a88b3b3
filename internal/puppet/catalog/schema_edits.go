package catalog

func fileLineSchema() *Schema {
	return &Schema{Name: "file_line", Module: "stdlib", Doc: "One line of an existing file.", Attributes: []Attribute{
		{Name: "name", Doc: "Any name.", Namevar: true},
		presence("present"),
		{Name: "line", Doc: "The line.", Property: true},
		{Name: "path", Doc: "The file."},
		{Name: "match", Doc: "A regular expression for the line to replace."},
		{Name: "after", Doc: "A regular expression for the line after which a new one goes."},
		toggle("multiple", "false", "Allows several lines to match."),
		toggle("replace", "true", "If false, a line that matches is left alone."),
		toggle("append_on_no_match", "true", "Adds the line if nothing matches."),
		toggle("match_for_absence", "false", "Makes `absent` remove the lines that match."),
		toggle("replace_all_matches_not_matching_line", "false", "Replaces matches even if the line is already there."),
		{Name: "encoding", Doc: "The file's encoding.", Default: "UTF-8"},
		providedBy("ruby"),
	}}
}

// iniAttributes are what a setting and a part of one have in common.
func iniAttributes(value string) []Attribute {
	return []Attribute{
		{Name: "name", Doc: "Any name.", Namevar: true},
		presence("present"),
		{Name: "value", Doc: value, Property: true},
		{Name: "path", Doc: "The file."},
		{Name: "section", Doc: "The section.", Default: "the top of the file"},
		{Name: "setting", Doc: "The setting's name."},
		{Name: "key_val_separator", Doc: "What stands between a setting and its value.", Default: "' = '"},
		{Name: "show_diff", Doc: "Whether `--show_diff` shows the value.", Values: []string{"true", "false", "md5"}, Default: "true"},
		providedBy("ruby"),
	}
}

func iniSettingSchema() *Schema {
	return &Schema{Name: "ini_setting", Module: "inifile", Doc: "One setting of an INI file.", Attributes: append(iniAttributes("The setting's value."),
		Attribute{Name: "section_prefix", Doc: "What opens a section's header.", Default: "["},
		Attribute{Name: "section_suffix", Doc: "What closes a section's header.", Default: "]"},
		Attribute{Name: "indent_char", Doc: "What indents a new setting.", Default: "a space"},
		Attribute{Name: "indent_width", Doc: "How far a new setting is indented.", Default: "as its neighbours"},
		toggle("force_new_section_creation", "true", "If false, a missing section is not made."),
		toggle("refreshonly", "false", "Writes only on a refresh."),
	)}
}

func iniSubsettingSchema() *Schema {
	return &Schema{Name: "ini_subsetting", Module: "inifile", Doc: "One item of a setting that holds a list.", Attributes: append(iniAttributes("What follows the item's name."),
		Attribute{Name: "subsetting", Doc: "How the item starts."},
		Attribute{Name: "subsetting_separator", Doc: "What stands between items.", Default: "a space"},
		Attribute{Name: "subsetting_key_val_separator", Doc: "What stands between an item's name and its value.", Default: "nothing"},
		Attribute{Name: "quote_char", Doc: "The quote around a list that has none yet."},
		toggle("use_exact_match", "false", "Compares the whole item, not its start."),
		Attribute{Name: "insert_type", Doc: "Where a new item goes.", Values: []string{"start", "end", "before", "after", "index"}, Default: "end"},
		Attribute{Name: "insert_value", Doc: "The item or index that `insert_type` refers to."},
		toggle("delete_if_empty", "false", "Accepted; as in the module, a setting is always removed with its last item."),
	)}
}
